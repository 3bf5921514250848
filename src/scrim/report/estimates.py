"""Measurements with their 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrim.players.share import Z_95, wilson_interval


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int  # of the samples behind it

    @classmethod
    def of(cls, value: float, low: float, high: float, count: int) -> "Estimate":
        return cls(round(float(value), 4), round(float(low), 4), round(float(high), 4), count)


def proportion(hits: int, tries: int) -> Estimate:
    if not tries:
        return Estimate(0, 0, 1, 0)
    return Estimate.of(hits / tries, *wilson_interval(hits / tries, tries), tries)


def ratio(samples: Sequence[tuple[float, float]]) -> Estimate:
    """Σ amounts / Σ sizes, from two or more independent (amount, size) pairs.

    The interval is the delta method's, so the steps within one sample need not be independent.
    """
    amounts, sizes = np.array(samples).T
    value, count = amounts.sum() / sizes.sum(), len(samples)
    error = np.std(amounts - value * sizes, ddof=1) / np.sqrt(count) / sizes.mean()
    return Estimate.of(value, max(value - Z_95 * error, 0), value + Z_95 * error, count)
