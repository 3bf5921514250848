"""How much of a minibatch's gradient is signal (McCandlish and others, 2018).

The two halves of a minibatch have the same signal and independent noise, so the product of their
gradients has the signal alone as its mean. The halves are made of different matches, since the
steps of one match share their luck.
"""

import numpy as np
import torch
from torch import Tensor

from scrim.arrays import Array, Flags

NEIGHBOURS = 12  # seats that go to the same half: whole matches of 1v1, 2v2 or 3v3
MEMORY = 0.9  # of each update. One alone says little


def halves(valid: Flags) -> Array:
    """A 0 or a 1 for each step of a segment."""
    seats = (np.arange(valid.shape[1]) // NEIGHBOURS % 2).astype(np.uint8)
    return np.broadcast_to(seats, valid.shape)[valid]


class GradientSignal:
    def __init__(self) -> None:
        self._sums: Tensor | None = None

    def add(self, a: Tensor, b: Tensor) -> None:
        """Takes in what each half adds to a gradient."""
        both = a.dot(b)
        new = torch.stack([4 * both, a.dot(a) + 2 * both + b.dot(b)])
        new = new.where(new.isfinite().all(), 0)
        self._sums = new if self._sums is None else self._sums + new

    def share(self) -> Tensor | None:
        """Ends an update: |true gradient|² / |gradient|², of late. Chance can take it below 0."""
        if self._sums is None:
            return None
        self._sums = MEMORY * self._sums
        return self._sums[0] / self._sums[1].clamp(min=1e-30)
