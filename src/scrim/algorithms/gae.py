"""Generalised advantage estimation (Schulman and others, 2016)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scrim.arrays import Flags, Ints
from scrim.rollouts.segment import Segment


def gae(deltas: Tensor, goes_on: Tensor, gamma: float, lam: float) -> Tensor:
    """A[t] = δ[t] + γ × λ × goes_on[t] × A[t+1], with δ = reward + γ × next value − value.

    All are (T, N). `goes_on` is false where row t+1 is not the same episode.
    """
    advantages, carry = deltas.clone(), goes_on * (gamma * lam)
    for t in range(len(advantages) - 2, -1, -1):
        advantages[t] += carry[t] * advantages[t + 1]
    return advantages


class Trajectories(NamedTuple):
    """How the S steps of some segments follow one another. An index of −1 stands for none."""

    grid: Ints  # (T, N) the step that each seat took at each time, the segments side by side
    goes_on: Flags  # (T, N)
    following: Ints  # (S,) the next step, or from S on, one of the segments' last observations

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> "Trajectories":
        length = max(len(segment.valid) for segment in segments)
        grid = np.full((length, sum(segment.valid.shape[1] for segment in segments)), -1)
        goes_on, following = np.zeros(grid.shape, bool), []
        seat, step, last = 0, 0, sum(segment.steps for segment in segments)
        for segment in segments:
            valid, bootstrap = segment.valid, segment.bootstrap
            place = np.s_[: len(valid), seat : seat + valid.shape[1]]
            grid[place][valid] = np.arange(step, step + segment.steps)
            goes_on[place] = valid & ~segment.terminated & ~bootstrap
            after = np.roll(grid[place], -1, axis=0)
            after[segment.terminated] = -1
            after[bootstrap] = np.arange(last, last := last + len(segment.last_observations))
            following.append(after[valid])
            seat, step = seat + valid.shape[1], step + segment.steps
        return cls(grid, goes_on, np.concatenate(following))


def advantages(
    rewards: Tensor,
    values: Tensor,
    grid: Tensor,
    goes_on: Tensor,
    following: Tensor,
    *,
    gamma: float,
    lam: float,
) -> Tensor:
    """(S,), from the (S,) rewards, the (S + last,) values and the `Trajectories`."""
    steps, zero = len(rewards), rewards.new_zeros(1)
    deltas = rewards + gamma * torch.cat([values, zero])[following] - values[:steps]
    result = rewards.new_empty(steps + 1)
    result[grid] = gae(torch.cat([deltas, zero])[grid], goes_on, gamma, lam)
    return result[:steps]
