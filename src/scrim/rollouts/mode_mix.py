"""Chooses the mode of each segment, so that weights are met in steps and not in episodes."""

from collections.abc import Mapping

from scrim.settings import Points, value_at


class ModeMix:
    def __init__(self, weights: Mapping[str, Points]) -> None:
        self._owed: dict[str, float] = {}  # steps that each mode is behind its share
        self.configure(weights)

    def configure(self, weights: Mapping[str, Points]) -> None:
        self._weights = weights
        self._owed = {mode: self._owed.get(mode, 0.0) for mode in weights}

    def shares(self, steps: int) -> dict[str, float]:
        weights = {mode: value_at(weight, steps) for mode, weight in self._weights.items()}
        return {mode: w / sum(weights.values()) for mode, w in weights.items() if w > 0}

    def next(self, steps: int) -> str:
        shares = self.shares(steps)
        return max(shares, key=lambda mode: (self._owed[mode], shares[mode]))

    def played(self, mode: str, count: int, steps: int) -> None:
        for other, share in self.shares(steps).items():
            self._owed[other] += share * count
        self._owed[mode] -= count
