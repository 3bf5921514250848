"""Shares each of a worker's results among the modes, so that every update has them all.

A mode's seats follow its share roughly, since new matches lose the episodes that are under way. The
length of its segment makes up the difference, so weights are met in steps and not in episodes.
"""

import math
from collections.abc import Mapping

from scrim.settings import Points, value_at

LEEWAY = 1.5  # by which a mode's seats may be too many or too few
# A step of a batch costs as much as dozens of seats. So a mode with fewer than these gets up to
# twice its share of the seats, and a shorter segment.
ENOUGH_SEATS = 128
LONGEST = 2  # times the usual length of a segment


class ModeMix:
    def __init__(self, weights: Mapping[str, Points], seats: int = 1, length: int = 1) -> None:
        """A result is as many steps as `length` decisions in `seats` seats."""
        self._seats = seats
        self._length = length
        self._owed: dict[str, float] = {}  # steps that each mode is behind its share
        self.configure(weights)

    def configure(self, weights: Mapping[str, Points]) -> None:
        self._weights = weights
        self._owed = {mode: self._owed.get(mode, 0.0) for mode in weights}

    def shares(self, steps: int) -> dict[str, float]:
        weights = {mode: value_at(weight, steps) for mode, weight in self._weights.items()}
        return {mode: w / sum(weights.values()) for mode, w in weights.items() if w > 0}

    def next(self, steps: int) -> str:
        """For a viewer, which shows one mode at a time."""
        shares = self.shares(steps)
        return max(shares, key=lambda mode: (self._owed[mode], shares[mode]))

    def matches(self, share: float, width: int, now: int | None) -> int:
        """For a mode whose matches have `width` seats, and that has `now` of them."""
        fair = share * self._seats
        wanted = math.ceil(min(max(fair, min(2 * fair, ENOUGH_SEATS)), self._seats) / width)
        return now if now and wanted / LEEWAY <= now <= wanted * LEEWAY else wanted

    def lengths(self, seats: Mapping[str, int], steps: int) -> dict[str, int]:
        """The decisions of each mode's next segment, from the seats that it has. Some may be 0."""
        *lesser, largest = sorted(shares := self.shares(steps), key=shares.__getitem__)
        if not lesser and seats[largest] >= self._seats:
            return {largest: self._length}
        lengths, longest = {}, LONGEST * self._length
        whole = left = self._seats * self._length
        for mode in lesser:
            self._owed[mode] = min(self._owed[mode], whole)  # one that cannot be paid must not grow
            wanted = round((shares[mode] * whole + self._owed[mode]) / seats[mode])
            lengths[mode] = min(max(wanted, 0), longest)
            left -= lengths[mode] * seats[mode]
        # Rounded up, or an update that is a few steps short would wait for one more result.
        return lengths | {largest: min(max(math.ceil(left / seats[largest]), 1), longest)}

    def played(self, mode: str, count: float, steps: int) -> None:
        for other, share in self.shares(steps).items():
            self._owed[other] += share * count
        self._owed[mode] -= count
