"""Shots and saves, by one definition for both engines.

The ball's path is a straight line seen from above, under gravity, with bounces off the floor. It
ignores drag, spin, walls and cars.
"""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket import field
from scrim.games.rocket.prediction import clearance
from scrim.games.rocket.state import Ball, State

HORIZON_SECONDS = 3.0  # a ball that needs longer is no threat


def shots_and_saves(state: State) -> tuple[Flags, Flags]:
    """(matches, cars) each.

    A shot is a touch after which the path enters the other goal. A save is a touch that takes the
    ball off a path into one's own.
    """
    shots, saves = np.zeros((2, *state.touched.shape), bool)
    hit = np.flatnonzero(state.touched.any(axis=1))
    if len(hit):
        both = Ball(np.concatenate([state.previous.data[hit, :6], state.data[hit, :6]]))
        before, after = goal_ahead(both).reshape(2, -1, 1) * state.attack
        shots[hit], saves[hit] = after > 0, (before < 0) & (after >= 0)
    return shots & state.touched, saves & state.touched


def goal_ahead(ball: Ball) -> Floats:
    """1 where the path enters the goal at +y, −1 for the one at −y, and 0 for neither."""
    x, y, z, vx, vy, vz = np.ascontiguousarray(ball.data.T[:6])
    side = np.sign(vy)
    seconds = np.maximum(field.BACK_WALL_Y - y * side, 0) / np.maximum(abs(vy), 1)
    across = abs(x + vx * seconds) < field.GOAL_HALF_WIDTH - field.BALL_RADIUS
    inside = across & (seconds <= HORIZON_SECONDS)
    if np.count_nonzero(inside):
        gap = clearance(z - field.BALL_RADIUS, vz, seconds)
        inside &= gap < field.GOAL_HEIGHT - 2 * field.BALL_RADIUS
    return np.asarray((side * inside).T)


def touched_in_the_air(state: State, height: float) -> Flags:
    """(matches, cars): who touched a ball above `height` while off the ground and the walls."""
    high = state.ball.position[:, 2:] > height
    return np.asarray(state.touched & (state.cars.on_ground == 0) & high)
