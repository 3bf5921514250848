"""Rewards: named terms, and how they add up. A term gives a number for every car."""

import inspect
from collections.abc import Callable

from scrim.games.rocket.rewards import ball, boost, movement, outcomes
from scrim.games.rocket.state import PerCar

TERMS: dict[str, Callable[..., PerCar]] = {
    name: term
    for module in (outcomes, ball, boost, movement)
    for name, term in vars(module).items()
    if inspect.isfunction(term) and term.__module__ == module.__name__ and name[0] != "_"
}
