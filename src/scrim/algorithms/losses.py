"""The terms of PPO's loss, for each step."""

import torch
from torch import Tensor


def clipped_surrogate(ratio: Tensor, advantages: Tensor, clip: Tensor | float) -> Tensor:
    """−min(r × A, clamp(r, 1 − clip, 1 + clip) × A), all (steps,)."""
    clip = torch.as_tensor(clip)
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)


def kl_estimate(log_ratio: Tensor) -> Tensor:
    """(r − 1) − log r: an unbiased estimate of KL(old ‖ new) that is never negative."""
    return (log_ratio.expm1() - log_ratio).clamp(min=0)  # the clamp is for rounding alone


def explained_variance(values: Tensor, targets: Tensor) -> Tensor:
    """1 − Var(target − value) / Var(target): 1 for a perfect critic, 0 for a constant one."""
    return 1 - (targets - values).var() / targets.var().clamp(min=1e-12)
