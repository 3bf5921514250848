"""A player's share of the goals, and how far to trust it."""

import math
from typing import NamedTuple

import numpy as np

from scrim.arrays import Array

Z_95 = 1.96


class Share(NamedTuple):
    """With its 95% interval. Where nobody scored it has no value, and could be anything."""

    value: float | None
    low: float
    high: float

    @classmethod
    def of(cls, samples: Array) -> "Share":
        """From (samples, 2): the player's goals and its opponent's in each independent sample.

        Goals within a sample go together, so this is Wilson's interval at the effective count of
        goals: their count over the design effect, as for a clustered survey.
        """
        goals = samples.sum(axis=1).astype(float)
        if not (total := goals.sum()):
            return cls(None, 0.0, 1.0)
        share = float(samples[:, 0].sum() / total)
        effect = worst = (goals**2).sum() / total  # as if one side took all of each sample
        if 0 < share < 1:
            seen = ((samples[:, 0] - share * goals) ** 2).sum() / (total * share * (1 - share))
            # One more sample of the worst kind, since a few samples can agree by luck.
            effect = min(seen + worst / np.count_nonzero(goals), worst)
        return cls(share, *wilson_interval(share, total / effect))

    @property
    def or_even(self) -> float:
        """For averaging: a match with no goal counts as even."""
        return 0.5 if self.value is None else self.value

    def __str__(self) -> str:
        if self.value is None:
            return "no goals"
        return f"{self.value:.0%} ({self.low:.0%} to {self.high:.0%})"

    def json(self) -> dict[str, object]:
        return {
            "share": None if self.value is None else round(self.value, 4),
            "share_interval": [round(self.low, 4), round(self.high, 4)],
        }


def wilson_interval(score: float, samples: float) -> tuple[float, float]:
    """Where the true score lies, with 95% confidence. Draws only make it cautious."""
    pull = Z_95**2 / samples
    reach = math.sqrt(pull * score * (1 - score) + pull**2 / 4)
    low, high = ((score + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(float(low), 0.0), min(float(high), 1.0)
