"""Generalised advantage estimation."""

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.rollouts.segment import Segment


def gae(
    rewards: Floats, values: Floats, next_values: Floats, goes_on: Flags, gamma: float, lam: float
) -> Floats:
    """A[t] = δ[t] + γ × lam × goes_on[t] × A[t+1], with δ = reward + γ × next value − value.

    All are (T, N). `goes_on` is false where row t+1 is not the same episode.
    """
    advantages = rewards + gamma * next_values - values
    carry = goes_on * np.float32(gamma * lam)
    for t in range(len(advantages) - 2, -1, -1):
        advantages[t] += carry[t] * advantages[t + 1]
    return advantages


def segment_advantages(
    segment: Segment, rewards: Floats, values: Floats, last_values: Floats, gamma: float, lam: float
) -> Floats:
    """(S,) advantages, from (S,) rewards and values and the last observations' (K,) values."""
    live, cut = segment.live, segment.cut
    reward_grid, value_grid = np.zeros((2, *live.shape), np.float32)
    reward_grid[live], value_grid[live] = rewards, values
    next_values = np.roll(value_grid, -1, axis=0)
    next_values[segment.terminated] = 0
    next_values[cut] = last_values
    goes_on = live & ~segment.terminated & ~cut
    return gae(reward_grid, value_grid, next_values, goes_on, gamma, lam)[live]
