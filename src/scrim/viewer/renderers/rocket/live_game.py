"""Full games to be watched, or played by a person."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.protocol import Dones
from scrim.games.rocket.clock import NO_TOUCH_TICKS, OVERTIME_TICKS, run_clock
from scrim.games.rocket.rlgym_matches import FullGamesWithRLGym
from scrim.games.rocket.state import SCOREBOARD, State


class LiveGame(FullGamesWithRLGym):
    """One game after another, and nobody forfeits.

    Each kickoff begins an episode, as in training, so that a goal is rewarded before the cars move.
    """

    decided = True  # so the first kickoff has a new scoreboard

    def _starts(self, which: Flags, steps: int) -> Floats:
        rows = super()._starts(which, steps)
        if not self.decided:
            rows[:, SCOREBOARD] = self.state.data[:, SCOREBOARD]
        self.decided = False
        return rows

    def _dones(self, state: State, ticks: int, broken: Flags) -> Dones:
        won, overtime = run_clock(state, ticks)
        decided = won | (state.overtime > OVERTIME_TICKS)
        self.decided = bool(decided[0])
        # A policy that was not trained with the clock has no way to foresee the whistle.
        ended = (state.goal != 0) | (won & self._settings.mid_game)
        cut_off = decided | overtime | (self._watch.untouched >= NO_TOUCH_TICKS)
        score = (state.goal[:, None] == [1, -1]).astype(np.int64)
        return Dones(ended & ~broken, cut_off & ~ended & ~broken, broken, score)
