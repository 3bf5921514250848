"""Statistics that merge exactly across workers."""

import math
from dataclasses import dataclass, field
from typing import SupportsFloat

import numpy as np

from scrim.arrays import Array

SQUARED = ":squared"  # after the name of a mean that has a spread
# Before the name of a drill.
DRILL_SUCCESS, DIFFICULTY = "success/", "difficulty/"
DRILL_SHARE, DRILL_REWARD = "drill_share/", "reward/drill "


@dataclass
class MetricsAccumulator:
    """Sums with their counts, and the single values of rare events."""

    sums: dict[str, list[float]] = field(default_factory=dict)  # name: [total, count]
    counts: dict[str, float] = field(default_factory=dict)
    samples: dict[str, list[float]] = field(default_factory=dict)

    def add(self, name: str, total: SupportsFloat, count: SupportsFloat) -> None:
        """Adds to a mean: `total` over `count` cases."""
        if not math.isfinite(total):
            return  # a failed simulation, which is counted apart
        entry = self.sums.setdefault(name, [0.0, 0.0])
        entry[0] += float(total)
        entry[1] += float(count)

    def add_spread(self, name: str, values: Array) -> None:
        """Adds to a mean, and to the standard deviation `name_std`."""
        self.add(name, values.sum(dtype=float), values.size)
        self.add(name + SQUARED, np.square(values, dtype=float).sum(), values.size)

    def count(self, name: str, amount: SupportsFloat) -> None:
        """Adds to a plain total."""
        self.counts[name] = self.counts.get(name, 0.0) + float(amount)

    def sample(self, name: str, values: list[float]) -> None:
        """Keeps each value, for a maximum and the mean of the top 5%."""
        self.samples.setdefault(name, []).extend(values)

    def merge(self, other: "MetricsAccumulator") -> None:
        for name, (total, count) in other.sums.items():
            self.add(name, total, count)
        for name, amount in other.counts.items():
            self.count(name, amount)
        for name, values in other.samples.items():
            self.sample(name, values)

    def summary(self) -> dict[str, float]:
        """Every metric that had at least one case."""
        metrics = {name: total / count for name, (total, count) in self.sums.items() if count}
        for name in [name for name in metrics if name + SQUARED in metrics]:
            variance = metrics.pop(name + SQUARED) - metrics[name] ** 2
            metrics[f"{name}_std"] = math.sqrt(max(variance, 0))
        for name, values in self.samples.items():
            if values:
                top = np.sort(values)[-int(np.ceil(len(values) / 20)) :]
                metrics[name] = float(np.mean(values))
                metrics[f"{name}_top5"] = float(top.mean())
                metrics[f"{name}_max"] = float(top[-1])
        return metrics | self.counts
