"""Watches a batch's reward terms for values that would spoil learning, and names the term."""

from collections.abc import Mapping

import numpy as np

from scrim.arrays import Floats
from scrim.errors import UserError
from scrim.metrics import MetricsAccumulator
from scrim.settings import levels
from scrim.usercode.parts import Weighted, weight_of

OUTLIER = "outlier/"  # and the term's name, in the metrics
LARGEST = 1e15  # the losses square a sum of rewards, in float32
FACTOR = 1000.0  # over the largest reward so far
HABIT = 20  # outliers after which that size is taken to be meant


def largest_weight(rewards: Mapping[str, Weighted]) -> float:
    """In size, at any point of any schedule."""
    return max((abs(w) for entry in rewards.values() for w in levels(weight_of(entry))), default=0)


def require_usable_weights(rewards: Mapping[str, Weighted]) -> None:
    for name, entry in rewards.items():
        if (weight := largest_weight({name: entry})) > LARGEST:
            raise UserError(
                f"game.rewards.{name}: a weight of {weight:g} is too large to learn from. The "
                f"limit is {LARGEST:g}, and only the ratios between the weights matter."
            )


class RewardGuard:
    def __init__(self, weight: float = 1.0) -> None:
        self._usual = max(1.0, weight)
        self._outliers = 0

    def check(self, total: Floats, terms: Mapping[str, Floats], stats: MetricsAccumulator) -> None:
        """`terms` are weighted, and `total` is their sum."""
        peak = float(abs(total).max())
        if peak > FACTOR * self._usual:
            name = max(terms, key=lambda name: float(abs(terms[name]).max()))
            if np.isinf(peak):
                raise UserError(f"The reward {name} overflowed to infinity. Make it smaller.")
            stats.sample(OUTLIER + name, [min(peak, LARGEST)])
            self._outliers += 1
            if self._outliers % HABIT:
                return
        if peak > self._usual:  # and not NaN, from a match that is thrown away
            self._usual = peak
