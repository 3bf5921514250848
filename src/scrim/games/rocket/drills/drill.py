"""What a drill is, and how an attempt at one is judged."""

import inspect
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from scrim.arrays import Flags
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.parts import per_car
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.state import State
from scrim.settings import choice
from scrim.usercode.imports import unpinned
from scrim.usercode.parts import Part

LONGEST_SECONDS = 60
SUCCESS = "success"  # among a drill's rewards


@dataclass(frozen=True, kw_only=True)
class Drill:
    """A short task for one car: the first car of a state that `start` sets up.

    `start(state, rng, difficulty)` has a difficulty from 0 to 1 for each match. It may leave that
    argument out, or be the name of a built-in start. `success(state)` and `failure(state)` give a
    flag for each car. An attempt ends with either, at a goal, or after `seconds`. In those last
    two cases `state.over` is true. `rewards` add to the match's, and are sized for a goal of 10.
    """

    start: Callable[..., None] | str
    success: Callable[[State], Any] | type
    seconds: float
    failure: Callable[[State], Any] | type | None = None
    rewards: Mapping[Any, Any] = field(default_factory=lambda: {SUCCESS: 3})
    task: str = ""  # in a few words, for the report

    def __post_init__(self) -> None:
        if not (isinstance(self.seconds, Real) and 0 < self.seconds <= LONGEST_SECONDS):
            raise ValueError(f"seconds must be from 0 to {LONGEST_SECONDS}, not {self.seconds!r}")
        if not isinstance(self.rewards, Mapping):
            raise TypeError('rewards must be a dict, such as {"success": 3, "touch": 1}')
        if isinstance(self.start, str):
            if "." in self.start:
                raise ValueError(
                    "name a file of states in the settings, where volunteers find it too: "
                    f'{{ weight = 0.1, start = "{self.start}" }}'
                )
            object.__setattr__(self, "start", STARTS[choice(self.start, STARTS)])

    @property
    def graded(self) -> bool:
        """Whether its start has a difficulty."""
        return callable(self.start) and "difficulty" in inspect.signature(self.start).parameters


def number_of(name: str) -> int:
    """What `cars.drill` holds during this drill. It does not depend on the other drills, which may
    change while play is on its way to the learner. It is small enough for a float32."""
    return zlib.crc32(unpinned(name).encode()) % 2**19 + 1


class Judge:
    """For the attempts at one drill in one batch."""

    def __init__(self, name: str, drill: Drill) -> None:
        self._ticks = drill.seconds * TICKS_PER_SECOND
        self._success = Part("success of the drill", name, drill.success, {})
        self._failure = None
        if drill.failure:
            self._failure = Part("failure of the drill", name, drill.failure, {})

    def reset(self, state: State, which: Flags) -> None:
        for part in filter(None, (self._success, self._failure)):
            part.reset(state.read_only(), which)

    def __call__(self, state: State) -> tuple[Flags, Flags]:
        """(matches, cars) each: whether an attempt would end here, and whether as a success."""
        state.ended = state.goal != 0
        state.over = state.ended | (state.tick >= self._ticks)
        succeeded = per_car(self._success, state, per_match_too=True) > 0
        ended = succeeded | state.over[:, None]
        if self._failure:
            ended |= per_car(self._failure, state, per_match_too=True) > 0
        return np.asarray(ended), np.asarray(succeeded)
