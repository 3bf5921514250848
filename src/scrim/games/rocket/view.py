"""A batch of matches as players look at it."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.state import State


class View:
    """A state, and the observations that are made of it."""

    def __init__(self, state: State) -> None:
        self.state = state
        self._observers: dict[str, Observer] = {}
        self._observed: dict[str, Floats] = {}

    def observer(self, key: str, make: Callable[[], Observer]) -> Observer:
        if key not in self._observers:
            self._observers[key] = make()
            self._observers[key].reset(self.state, np.ones(len(self.state), bool))
        return self._observers[key]

    def observe(self, key: str, make: Callable[[], Observer]) -> Floats:
        """Built once for each state, however many players see it the same way."""
        if key not in self._observed:
            self._observed[key] = self.observer(key, make).build(self.state)
        return self._observed[key]

    def changed(self, restarted: Flags | None = None) -> None:
        """Takes note that the state has changed, and that these matches began anew."""
        self._observed.clear()
        if restarted is not None:
            for observer in self._observers.values():
                observer.reset(self.state, restarted)
