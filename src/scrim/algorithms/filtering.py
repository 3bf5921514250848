"""Advantage filtering: most steps teach little, so a sample of them stands for the rest.

A step's gradient grows with its advantage, and a quarter of the steps hold nine tenths of the
squared advantages. Those are kept, and the others are drawn by priority sampling (Duffield, Lund
and Thorup, 2007). Each is weighed by the inverse of its chance, so the expected gradient is that of
the whole batch. The sample's size is fixed, so nothing has to be read back from the device.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.batch import Batch
from scrim.algorithms.device import Device

FLOOR = 0.25  # of the mean size; a step with no advantage still has an entropy and a value


def filtered(batch: Batch, share: float, device: Device, rng: np.random.Generator) -> Batch:
    """This share of the steps, with weights whose expected mean is 1."""
    count = max(round(share * len(batch)), 2)
    if count >= len(batch):
        return batch
    sizes = batch.advantages.abs()
    sizes = sizes + FLOOR * sizes.mean() + 1e-12
    priorities, rows = (sizes / device.upload(1 - rng.random(len(batch)))).topk(count + 1)
    rows = rows[:-1]
    chances = (sizes[rows] / priorities[-1]).clamp(max=1)
    return replace(batch.take(rows), weights=count / len(batch) / chances)


def advantage_moments(batch: Batch, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The deviation and the mean of the advantages that these rows stand for."""
    advantages = batch.advantages[rows]
    if batch.weights is None:
        return torch.std_mean(advantages, correction=0)
    shares = batch.weights[rows] / batch.weights[rows].sum()
    mean = (shares * advantages).sum()
    return (shares * (advantages - mean).square()).sum().sqrt(), mean
