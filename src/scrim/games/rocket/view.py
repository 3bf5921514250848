"""A batch of matches as players look at it."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket.clock import FORGOTTEN_TICKS
from scrim.games.rocket.memory import Memory
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.state import State


class View:
    """A state, and the observations that are made of it."""

    def __init__(self, state: State, live: "View | None" = None) -> None:
        """A view of an earlier state borrows the memories of the `live` one."""
        self.state = state
        self.live = live or self
        self._clock = 0  # ticks in all
        self._observers: dict[str, Observer] = {}
        self._observed: dict[str, Floats] = {}
        self._memories: dict[str, Memory] = {}

    def observe(self, key: str, make: Callable[[], Observer], which: Flags | None) -> Floats:
        """Built once for each state, however many players see it the same way."""
        if key not in self._observers:
            self._observers[key] = make()
        if which is not None:
            return self._observers[key].build_some(self.state, which)
        if key not in self._observed:
            self._observed[key] = self._observers[key].build(self.state)
        return self._observed[key]

    def cache_observation(self, key: str, seen: Floats) -> None:
        """Saves whoever sees this way from building it, until the state changes."""
        self._observed[key] = seen

    def recall(
        self, key: str, make: Callable[[], Observer], which: Flags | None, tick_skip: int
    ) -> Floats:
        """The same for an observation with a memory."""
        live = self.live
        if key not in live._memories:
            live._memories[key] = Memory(make, tick_skip, live.state)
        memory = live._memories[key]
        memory.asked_at = live._clock
        if which is None:  # and not a last look at matches that are about to begin anew
            memory.advance(live._clock)
            which = np.ones(len(self.state), bool)
        return memory.look(live._clock, self.state, which)

    def twin(self, key: str) -> Observer:
        """A copy of a memory, which has seen the matches that are now due."""
        return self._memories[key].twin(self._clock)

    def changed(self, restarted: Flags | None = None) -> None:
        """Called when the state has changed, with any matches that began anew."""
        self._observed.clear()
        if restarted is not None:
            for memory in self._memories.values():
                memory.reset(restarted)

    def _advance_memories(self) -> list[int]:
        """For the decisions that nobody asked about. Gives the ticks until each one's next."""
        for key, memory in list(self._memories.items()):
            if self._clock - memory.asked_at > FORGOTTEN_TICKS:
                del self._memories[key]
            else:
                memory.advance(self._clock)
        return [memory.ticks_until_due() for memory in self._memories.values()]
