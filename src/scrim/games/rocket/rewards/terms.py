"""The reward terms. Each is a function of the state that gives a number for every car."""

from collections.abc import Callable

import numpy as np

from scrim.games.rocket.field import BALL_MAX_SPEED, CAR_MAX_SPEED, ORANGE_GOAL
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import dot, norm, unit


def goal(state: State) -> PerCar:
    """1 when the car's team scores, −1 when it concedes."""
    return state.goal[:, None] * state.attack


def touch(state: State) -> PerCar:
    """1 for a step in which the car touched the ball."""
    return state.touched.astype(np.float32)


def touch_strength(state: State) -> PerCar:
    """The change that the car's touch made to the ball's velocity, as a share of top car speed."""
    change = norm(state.ball.velocity - state.previous.ball.velocity)
    return np.where(state.touched, np.minimum(change / CAR_MAX_SPEED, 1)[:, None], 0)


def speed_toward_ball(state: State) -> PerCar:
    """The car's speed along the line to the ball, as a share of top speed."""
    toward = unit(state.ball.position[:, None] - state.cars.position)
    return dot(toward, state.cars.velocity) / CAR_MAX_SPEED


def ball_toward_goal(state: State) -> PerCar:
    """The ball's speed toward the goal that the car attacks, as a share of its top speed."""
    toward = unit(ORANGE_GOAL * state.team_frame - state.ball.position[:, None])
    return dot(toward, state.ball.velocity[:, None]) / BALL_MAX_SPEED


TERMS: dict[str, Callable[[State], PerCar]] = {
    term.__name__: term
    for term in (goal, touch, touch_strength, speed_toward_ball, ball_toward_goal)
}
