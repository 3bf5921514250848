"""Advice: what a teacher would do, as numbers that can be averaged over actions and teachers.

For choices it is each one's probability. For floats it is their means, then their mean squares.
"""

import numpy as np
import torch
from torch import Tensor

from scrim.arrays import Array, Floats
from scrim.games.spaces import ActionSpace
from scrim.models.distributions import NEVER, Gaussian

LEAST_VARIANCE = 0.05**2


def action_probabilities(actions: ActionSpace, outputs: Tensor) -> Floats:
    """(rows, actions.outputs), from an actor's outputs."""
    if actions.floats:
        mean, log_deviation = Gaussian().parameters(outputs)
        return np.asarray(torch.cat([mean, mean**2 + (2 * log_deviation).exp()], dim=1))
    axes = outputs.split_with_sizes(actions.choices, dim=1)
    return np.asarray(torch.cat([axis.softmax(dim=1) for axis in axes], dim=1))


def one_hot_probabilities(actions: ActionSpace, chosen: Array) -> Floats:
    """The advice to take just these actions."""
    if actions.floats:
        return np.concatenate([chosen, chosen**2], axis=1, dtype=np.float32)
    axes = zip(chosen.reshape(len(chosen), -1).T, actions.choices, strict=True)
    return np.concatenate([a[:, None] == np.arange(n) for a, n in axes], axis=1, dtype=np.float32)


def teacher_kl(actions: ActionSpace, outputs: Tensor, teacher_probs: Tensor) -> Tensor:
    """(rows,): KL(advice ‖ policy). A choice that the policy's mask rules out is left aside."""
    if actions.floats:
        mean, log_deviation = Gaussian().parameters(outputs)
        wanted, squares = teacher_probs.chunk(2, dim=1)
        variance = (squares - wanted**2).clamp(min=LEAST_VARIANCE)
        spread = (variance + (wanted - mean) ** 2) / (2 * log_deviation).exp()
        return (log_deviation + (spread - variance.log() - 1) / 2).sum(dim=1)
    total = outputs.new_zeros(len(outputs))
    axes = (tensor.split_with_sizes(actions.choices, dim=1) for tensor in (outputs, teacher_probs))
    for logits, wanted in zip(*axes, strict=True):
        wanted = wanted * (logits > NEVER / 2)
        wanted = wanted / wanted.sum(dim=1, keepdim=True).clamp(min=1e-9)
        total = total + (wanted * ((wanted + 1e-12).log() - logits.log_softmax(dim=1))).sum(dim=1)
    return total
