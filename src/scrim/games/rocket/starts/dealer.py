"""Draws starts by weight."""

from collections.abc import Iterator, Mapping

import numpy as np

from scrim.base.arrays import Floats, Ints
from scrim.base.settings import Points, value_at
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.state import State

BLOCK = 256  # starts are made many at a time, since a match or two needs one at most steps


class Dealer:
    def __init__(self, weights: Mapping[str, Points], teams: Ints, rng: np.random.Generator):
        self._weights = list(weights.values())
        self._decks = [_deck(name, teams, rng) for name in weights]
        self._rng = rng

    def deal(self, count: int, steps: int) -> Floats:
        """The state rows of `count` new episodes."""
        edges = np.cumsum([value_at(weight, steps) for weight in self._weights])
        drawn = edges.searchsorted(self._rng.random(count) * edges[-1], side="right")
        return np.array([next(self._decks[start]) for start in drawn])


def _deck(name: str, teams: Ints, rng: np.random.Generator) -> Iterator[Floats]:
    while True:
        state = State.blank(BLOCK, teams)
        STARTS[name](state, rng)
        yield from state.data
