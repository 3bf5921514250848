"""Rewards: named terms, and how they add up. A term gives a number for every car."""

import inspect
from collections.abc import Callable
from typing import Any

from scrim.games.rocket.rewards import ball, boost, mechanics, movement, outcomes, teamwork

TERMS: dict[str, Callable[..., Any]] = {
    name.removesuffix("_"): term
    for module in (outcomes, ball, mechanics, teamwork, boost, movement)
    for name, term in vars(module).items()
    if inspect.isfunction(term) and term.__module__ == module.__name__ and name[0] != "_"
} | {"flick": mechanics.Flick, "air_dribble": mechanics.AirDribble}  # those with a memory
