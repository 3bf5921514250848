"""Rewards for what goes on the scoreboard."""

import numpy as np

from scrim.games.rocket.scoreboard import blue_win_probability
from scrim.games.rocket.shots import shots_and_saves
from scrim.games.rocket.state import PerCar, State


def goal(state: State) -> PerCar:
    """1 when the car's team scores, −1 when it concedes."""
    return state.goal[:, None] * state.attack


def shot(state: State) -> PerCar:
    """1 for a touch after which the ball's path enters the other goal."""
    return shots_and_saves(state)[0].astype(np.float32)


def save(state: State) -> PerCar:
    """1 for a touch that takes the ball off a path into the car's own goal."""
    return shots_and_saves(state)[1].astype(np.float32)


def demolition(state: State, victim: float = -1.0) -> PerCar:
    """1 for each car demolished, and `victim` for being demolished."""
    now, before = state.cars, state.previous.cars
    fell = (now.demolished & ~before.demolished).astype(np.float32)
    return now.demolitions - before.demolitions + victim * fell


def win_probability(state: State) -> PerCar:
    """The change in the team's chance of winning, by the score and the clock."""
    change = blue_win_probability(state) - blue_win_probability(state.previous)
    return change[:, None] * state.attack


def time(state: State) -> PerCar:
    """1 on every step: for lasting, or with a negative weight, for hurrying."""
    return np.ones_like(state.cars.boost)
