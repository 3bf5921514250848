"""Where a match's rewards add up to zero, so do its true values and advantages.

The critic judges each seat apart, so what its estimates add up to is error, and can be taken off.
In 1v1 that makes each estimate the mean of two: the seat's own, and its opponent's negated.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from scrim.arrays import Ints
from scrim.rollouts.segment import Segment


def zero_sum_matches(segments: Sequence[Segment]) -> Ints:
    """(S, most seats): the steps of all seats in each step's match, with −1 to fill the row.

    The row is all −1 unless the match is zero-sum, and this learner played every seat of it.
    """
    widest = max(segment.zero_sum_seats for segment in segments)
    matches, start = np.full((sum(segment.steps for segment in segments), widest), -1), 0
    for segment in segments:
        if seats := segment.zero_sum_seats:
            valid = segment.valid.reshape(-1, seats)
            steps = (start + valid.cumsum() - 1).reshape(-1, seats)[valid.all(axis=1)]
            matches[steps, :seats] = steps[:, None]
        start += segment.steps
    return matches


def balanced(estimates: Tensor, matches: Tensor) -> Tensor:
    """Each of the (S,) estimates, less the mean of those in its match."""
    totals = torch.cat([estimates, estimates.new_zeros(1)])[matches].sum(dim=1)
    return estimates - totals / (matches >= 0).sum(dim=1).clamp(min=1)
