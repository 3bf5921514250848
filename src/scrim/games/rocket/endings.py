"""When a training episode stops."""

from collections.abc import Callable

import numpy as np

from scrim.base.arrays import Flags
from scrim.games.rocket.state import State


def touch(state: State) -> Flags:
    """Any car has touched the ball."""
    return np.asarray(state.touched.any(axis=1))


ENDINGS: dict[str, Callable[[State], Flags]] = {"touch": touch}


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
