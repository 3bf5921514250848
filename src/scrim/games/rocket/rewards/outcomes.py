"""Rewards for what goes on the scoreboard."""

import numpy as np

from scrim.games.rocket.field import BALL_MAX_SPEED
from scrim.games.rocket.scoreboard import blue_win_probability
from scrim.games.rocket.shots import shots_and_saves
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import norm


def goal(state: State) -> PerCar:
    """1 when the car's team scores, −1 when it concedes."""
    return state.goal[:, None] * state.attack


def goal_speed(state: State, conceded: float = 0) -> PerCar:
    """The ball's speed ÷ its top speed for a goal, and `conceded` times that for one against."""
    scored = goal(state)
    speed = norm(state.ball.velocity)[:, None] / BALL_MAX_SPEED
    return np.where(scored < 0, conceded * speed, scored * speed)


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


def bump(state: State, victim: float = -1.0, team_mate: float = 0) -> PerCar:
    """1 for bumping an opponent, `victim` for being bumped by one, and `team_mate` for bumping one
    of those."""
    result = np.zeros_like(state.cars.boost)
    if (state.cars.bumps > state.previous.cars.bumps).any():
        opposed = state.bumped & (state.teams[:, None] != state.teams)
        friendly = state.bumped & ~opposed
        result += opposed.sum(axis=2) + victim * opposed.sum(axis=1)
        result += team_mate * friendly.sum(axis=2)
    return result


def win_probability(state: State) -> PerCar:
    """The change in the team's chance of winning, by the score and the clock."""
    change = blue_win_probability(state) - blue_win_probability(state.previous)
    return change[:, None] * state.attack


def time(state: State) -> PerCar:
    """1 on every step: for lasting, or with a negative weight, for hurrying."""
    return np.ones_like(state.cars.boost)
