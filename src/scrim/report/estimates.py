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

    def text(self, form: str) -> str:
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


NOT_MEASURED = Estimate(0, 0, 0, 0)


def proportion(hits: int, tries: int) -> Estimate:
    if not tries:
        return Estimate(0, 0, 1, 0)
    return Estimate.of(hits / tries, *wilson_interval(hits / tries, tries), tries)


def ratio(samples: Sequence[tuple[float, float]]) -> Estimate:
    """Σ amounts / Σ sizes, from two or more independent (amount, size) pairs.

    The interval is the delta method's, so the steps within one sample need not be independent.
    """
    amounts, sizes = np.array(samples).T
    if not sizes.any():
        return NOT_MEASURED
    value, count = amounts.sum() / sizes.sum(), len(samples)
    error = np.std(amounts - value * sizes, ddof=1) / np.sqrt(count) / sizes.mean()
    return Estimate.of(value, max(value - Z_95 * error, 0), value + Z_95 * error, count)


def event_rate(samples: Sequence[tuple[float, float]]) -> Estimate:
    """As `ratio`, for counts of events that may be too rare for its interval.

    This is the score interval of a Poisson count, widened by as much as the events come in bunches.
    """
    counts, sizes = np.array(samples).T
    if not sizes.any():
        return NOT_MEASURED
    total, size = counts.sum(), sizes.sum()
    variance = np.var(counts - total / size * sizes, ddof=1) * len(samples)
    pull = Z_95**2 * max(variance / max(total, 1), 1)
    reach = np.sqrt(pull * total + pull**2 / 4)
    low, high = ((total + pull / 2 + side * reach) / size for side in (-1, 1))
    return Estimate.of(total / size, max(low, 0), high, len(samples))


def difference(new: Estimate, old: Estimate) -> Estimate:
    """`new` less `old`, by Newcombe's method, which builds on each one's own interval."""
    value = new.value - old.value
    below = np.hypot(new.value - new.low, old.high - old.value)
    above = np.hypot(new.high - new.value, old.value - old.low)
    return Estimate.of(value, value - below, value + above, min(new.count, old.count))


def number_form(size: float, unit: str) -> str:
    """The format for numbers of about this size. The page has the same rule."""
    return ".0%" if unit == "%" else f",.{2 if size < 2 else 1 if size < 20 else 0}f"
