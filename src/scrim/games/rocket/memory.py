"""An observation with a memory, kept on its own player's clock."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.state import State


class Memory:
    """Advances once for each decision of its player, however often it is looked at.

    A player decides when a match's age is a multiple of its tick skip, and matches begin at
    different times. An observer can only advance a whole batch. So there is one for each phase
    of the batch's clock at which some match is due, and each match is read from its own.
    """

    def __init__(self, make: Callable[[], Observer], tick_skip: int, state: State) -> None:
        self.asked_at = 0  # on the batch's clock
        self._make = make
        self._tick_skip = tick_skip
        self._state = state
        self._observers: dict[int, Observer] = {}  # by phase
        self._advanced: tuple[int, Floats] | None = None  # the clock, and what was seen then

    def ticks_until_due(self) -> int:
        return int((self._tick_skip - self._ages() % self._tick_skip).min())

    def advance(self, clock: int) -> None:
        """Lets it see the matches that are due, unless it has at this tick."""
        if self._seen_at(clock) is None and (self._ages() % self._tick_skip == 0).any():
            self._advanced = clock, self._observer(clock % self._tick_skip).build(self._state)

    def look(self, clock: int, state: State, which: Flags) -> Floats:
        """What it would see of these matches if they were in `state`. It leaves no mark."""
        phases = (clock - self._ages()) % self._tick_skip
        seen = self._seen_at(clock) if state is self._state else None
        made = {clock % self._tick_skip: seen} if seen is not None else {}
        for phase in set(phases[which].tolist()) - made.keys():
            made[phase] = self._observer(phase).twin().build(state)
        result = np.empty_like(next(iter(made.values())))
        for phase, own in made.items():
            result[phases == phase] = own[phases == phase]
        return result[which]

    def twin(self, clock: int) -> Observer:
        return self._observer(clock % self._tick_skip).twin()

    def reset(self, which: Flags) -> None:
        self._advanced = None
        for observer in self._observers.values():
            observer.reset(self._state, which)

    def _ages(self) -> Ints:
        return self._state.tick.astype(np.int64)

    def _seen_at(self, clock: int) -> Floats | None:
        return self._advanced[1] if self._advanced and self._advanced[0] == clock else None

    def _observer(self, phase: int) -> Observer:
        if phase not in self._observers:
            self._observers[phase] = self._make()
            self._observers[phase].reset(self._state, np.ones(len(self._state), bool))
        return self._observers[phase]
