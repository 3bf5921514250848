"""The clock of a full game, and when it is over."""

import numpy as np

from scrim.base.arrays import Flags, Ints
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.state import State

GAME_TICKS = 300 * TICKS_PER_SECOND
OVERTIME_TICKS = 300 * TICKS_PER_SECOND
NO_TOUCH_TICKS = 60 * TICKS_PER_SECOND
FORFEIT_LEAD = 3
FORFEIT_TICKS_PER_GOAL = 10 * TICKS_PER_SECOND  # for each car a side
BALL_DOWN_Z = 110


class Clock:
    def __init__(self, count: int, team_size: int) -> None:
        self.left = np.full(count, GAME_TICKS)  # ticks of regular time
        self.in_overtime = np.zeros(count, bool)
        self.overtime = np.zeros(count, np.int64)  # ticks of it played
        self._team_size = team_size

    def run(self, ticks: int, state: State, score: Ints, untouched: Ints) -> tuple[Flags, Flags]:
        """Runs on for `ticks`, which led to `state` and `score`.

        Gives the games that are over, and those that go on from a kickoff.
        """
        ball, scored = state.ball, state.goal != 0
        at_kickoff = ~(ball.position[:, :2].any(axis=1) | ball.velocity[:, :2].any(axis=1))
        running = np.where(at_kickoff, 0, ticks)
        self.overtime += running * self.in_overtime
        self.left = np.maximum(self.left - running, 0)

        lead = abs(score[:, 0] - score[:, 1])
        # A bounce is over in a tick, so look back along the ball's path as well as at it.
        height = ball.position[:, 2] - np.maximum(ball.velocity[:, 2], 0) * ticks / TICKS_PER_SECOND
        full_time = (self.left == 0) & ~self.in_overtime & (scored | (height <= BALL_DOWN_Z))
        forfeit = (lead >= FORFEIT_LEAD) & (
            self.left < lead * self._team_size * FORFEIT_TICKS_PER_GOAL
        )
        over = (
            ((full_time | self.in_overtime) & (lead > 0))
            | forfeit
            | (self.overtime >= OVERTIME_TICKS)
            | (untouched >= NO_TOUCH_TICKS)
        )
        self.in_overtime |= full_time & ~over
        return over, (scored | full_time) & ~over

    def reset(self, which: Flags) -> None:
        self.left[which] = GAME_TICKS
        self.in_overtime[which] = False
        self.overtime[which] = 0
