"""When a training episode stops."""

import numpy as np

from scrim.base.arrays import Flags
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.settings import Endings


class Stopwatch:
    """For each match, the ticks played and the ticks since the ball was last touched."""

    def __init__(self, count: int) -> None:
        self.played = np.zeros(count, np.int64)
        self.untouched = np.zeros(count, np.int64)

    def run(self, ticks: int, touched: Flags) -> None:
        self.played += ticks
        self.untouched = np.where(touched, 0, self.untouched + ticks)

    def reset(self, which: Flags) -> None:
        self.played[which] = self.untouched[which] = 0


def cut_off(endings: Endings, watch: Stopwatch) -> Flags:
    """Which matches have reached a limit."""
    no_touch = watch.untouched / TICKS_PER_SECOND >= (endings.no_touch_seconds or np.inf)
    return no_touch | (watch.played / TICKS_PER_SECOND >= (endings.time_limit_seconds or np.inf))
