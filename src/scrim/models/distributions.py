"""Action distributions, or heads: what an actor's outputs mean. A head has no weights.

The randomness of a sample comes in as `ActionSpace.noise`, so a sample is the same on any device.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from scrim.games.spaces import ActionSpace
from scrim.models.weights import Constant

NEVER = -1e4  # a logit; finite, so that 0 × log 0 stays 0
LEAST_VARIANCE = 0.05**2  # of a teacher's floats


class Head(ABC):
    @abstractmethod
    def sample(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """An action for each row, and its log-probability."""

    @abstractmethod
    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]: ...

    def log_prob(self, outputs: Tensor, actions: Tensor) -> Tensor:
        return self.log_prob_and_entropy(outputs, actions)[0]


class Discrete(Head):
    def sample(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        # By the inverse of the cumulative sum: one random number a row, where multinomial takes
        # one an action.
        probabilities = outputs.softmax(dim=1)
        edges = probabilities.cumsum(dim=1)
        actions = torch.searchsorted(edges, noise * edges[:, -1:], right=True)
        actions.clamp_(max=outputs.shape[1] - 1)
        # A GPU adds up in no fixed order, so rounding can leave a sliver for a masked action.
        if not outputs.is_cpu:
            allowed = probabilities.gather(1, actions) > 0
            actions = actions.where(allowed, probabilities.argmax(dim=1, keepdim=True))
        return actions[:, 0], probabilities.gather(1, actions).log_()[:, 0]

    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        log_probs = outputs.log_softmax(dim=-1)
        # Not `log_probs.exp()`, which takes a path ten times slower for each masked action.
        entropy = -(outputs.softmax(dim=-1) * log_probs).sum(dim=-1)
        return log_probs.gather(-1, actions[..., None])[..., 0], entropy

    def log_prob(self, outputs: Tensor, actions: Tensor) -> Tensor:
        return outputs.log_softmax(dim=-1).gather(-1, actions[..., None])[..., 0]


class MultiDiscrete(Head):
    """Independent axes of any sizes, padded to the largest so that they are one computation."""

    def __init__(self, choices: tuple[int, ...]) -> None:
        column = np.arange(max(choices))
        absent = column >= np.array(choices)[:, None]
        columns = np.where(absent, 0, np.cumsum([0, *choices[:-1]])[:, None] + column)
        self._absent, self._columns = (Constant(torch.from_numpy(a)) for a in (absent, columns))

    def sample(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        axes = self._axes(outputs).flatten(0, 1)
        actions, log_probs = Discrete().sample(axes, noise.reshape(-1, 1))
        return actions.reshape(len(outputs), -1), log_probs.reshape(len(outputs), -1).sum(dim=1)

    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        log_probs, entropy = Discrete().log_prob_and_entropy(self._axes(outputs), actions)
        return log_probs.sum(dim=-1), entropy.sum(dim=-1)

    def _axes(self, outputs: Tensor) -> Tensor:
        padded = outputs[..., self._columns.like(outputs)]
        return padded.masked_fill(self._absent.like(outputs), 2 * NEVER)


class Gaussian(Head):
    """Means, then deviations. A sample may lie outside −1 to 1, and the game clips it."""

    def sample(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_deviation = self.parameters(outputs)
        actions = mean + noise * log_deviation.exp()
        return actions, self.log_prob(outputs, actions)

    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_deviation = self.parameters(outputs)
        spread = log_deviation + math.log(2 * math.pi) / 2
        log_probs = -((actions - mean) / log_deviation.exp()).square() / 2 - spread
        return log_probs.sum(dim=-1), (spread + 0.5).sum(dim=-1)

    def parameters(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Deviations begin at 0.6, and stay between 0.05 and 1."""
        mean, spread = outputs.chunk(2, dim=-1)
        return mean.tanh(), -3 * torch.sigmoid(-spread - 1.6)


def head_for(actions: ActionSpace) -> Head:
    if actions.floats:
        return Gaussian()
    return MultiDiscrete(actions.choices) if actions.shape else Discrete()


def teacher_kl(actions: ActionSpace, outputs: Tensor, teacher_probs: Tensor) -> Tensor:
    """(rows,): KL(teacher ‖ policy). A choice that the policy's mask rules out is left aside."""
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
