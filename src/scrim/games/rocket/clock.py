"""The clock of a game, and when it is over. It is kept in the state."""

import math

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.protocol import minutes_and_seconds
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.state import State

OVERTIME_TICKS = 300 * TICKS_PER_SECOND
NO_TOUCH_TICKS = 60 * TICKS_PER_SECOND
FORGOTTEN_TICKS = 120 * TICKS_PER_SECOND  # unasked for this long, a player has left the batch
FORFEIT_LEAD = 3
FORFEIT_SECONDS_PER_GOAL = 10  # for each car a side
BALL_DOWN_Z = 110
SIDEWAYS = np.array([0, 1, 3, 4])  # in a state: x and y of the ball's position and velocity


def run_clock(state: State, ticks: int) -> tuple[Flags, Flags]:
    """Runs on for the `ticks` that led to `state`.

    Gives the games that have been won, and those that have just gone to overtime.
    """
    ball, in_overtime = state.ball, state.overtime > 0
    moving = state.data.T[SIDEWAYS].any(axis=0)
    # In whole ticks, so that rounding cannot add up.
    left = np.rint(state.seconds_left * TICKS_PER_SECOND) - ticks * moving
    state.seconds_left = np.maximum(left, 0) / TICKS_PER_SECOND
    if left.min() > 0 and not np.count_nonzero(in_overtime):  # as in nearly every step
        return in_overtime, in_overtime
    state.overtime += ticks * (moving & in_overtime)
    # A bounce is over in a tick, so look back along the ball's path as well as at it.
    height = ball.position[:, 2] - np.maximum(ball.velocity[:, 2], 0) * ticks / TICKS_PER_SECOND
    full_time = (left <= 0) & ~in_overtime & ((state.goal != 0) | (height <= BALL_DOWN_Z))
    level = state.score[:, 0] == state.score[:, 1]
    state.overtime += full_time & level
    return (full_time | in_overtime) & ~level, full_time & level


def abandoned(state: State, untouched: Ints) -> Flags:
    """The games that evaluation does not play out."""
    lead, team_size = abs(state.score[:, 0] - state.score[:, 1]), np.bincount(state.teams).max()
    hopeless = state.seconds_left < lead * team_size * FORFEIT_SECONDS_PER_GOAL
    forfeit = (lead >= FORFEIT_LEAD) & hopeless
    return np.asarray(forfeit | (state.overtime > OVERTIME_TICKS) | (untouched >= NO_TOUCH_TICKS))


def clock_face(state: State) -> str:
    """What the first match's clock shows."""
    if ticks := int(state.overtime[0]):
        return "+" + minutes_and_seconds(ticks // TICKS_PER_SECOND)
    return minutes_and_seconds(math.ceil(state.seconds_left[0]))
