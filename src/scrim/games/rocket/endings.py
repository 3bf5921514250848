"""When a training episode stops."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from scrim.arrays import Flags
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.state import State
from scrim.settings import Number, Settings, Words
from scrim.usercode.parts import part_name


def touch(state: State) -> Flags:
    """Any car has touched the ball."""
    return np.asarray(state.touched.any(axis=1))


ENDINGS: dict[str, Callable[[State], Flags]] = {"touch": touch}


Seconds = Annotated[Number, Field(ge=0, le=86_400)]


class Endings(Settings):
    no_touch_seconds: Seconds = 30.0
    """Cut the episode off after this long with no touch; 0 for never."""
    time_limit_seconds: Seconds = 300.0
    """Cut the episode off at this length; 0 for never."""
    ends: Words = []
    """What else ends an episode, as a goal does: "touch", or your own as "module:name"."""
    cuts: Words = []
    """What else cuts an episode off, where play could have gone on."""

    @field_validator("ends", "cuts")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        return [part_name(name, ENDINGS) for name in names]


class Stopwatch:
    """For each match, the ticks played and the ticks since the ball was last touched."""

    def __init__(self, count: int) -> None:
        self.played = np.zeros(count, np.int64)
        self.untouched = np.zeros(count, np.int64)

    def run(self, ticks: int, touched: Flags) -> None:
        self.played += ticks
        self.untouched += ticks
        self.untouched[touched] = 0

    def out_of_time(self, limits: Endings) -> Flags:
        untouched = self.untouched / TICKS_PER_SECOND >= (limits.no_touch_seconds or np.inf)
        return untouched | (self.played / TICKS_PER_SECOND >= (limits.time_limit_seconds or np.inf))

    def reset(self, which: Flags) -> None:
        self.played[which] = self.untouched[which] = 0
