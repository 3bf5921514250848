"""Action heads: what an actor's outputs mean. A head has no weights."""

import math
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from scrim.arrays import Array, Floats
from scrim.games.spaces import ActionSpace

NEVER = -1e4  # a logit; finite, so that 0 × log 0 stays 0


class Head(Protocol):
    def sample(
        self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1.0
    ) -> tuple[Array, Floats]:
        """An action a row, and its log-probability."""

    def mode(self, outputs: Tensor) -> Array: ...

    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """For each row: the action's log-probability, and the entropy."""


class Discrete:
    def sample(
        self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1.0
    ) -> tuple[Array, Floats]:
        # By the inverse of the cumulative sum: one random number a row, where multinomial takes
        # one an action.
        probabilities = (outputs if temperature == 1 else outputs / temperature).softmax(dim=1)
        edges = probabilities.cumsum(dim=1)
        draws = torch.from_numpy(rng.random((len(outputs), 1), np.float32)) * edges[:, -1:]
        actions = torch.searchsorted(edges, draws, right=True).clamp_(max=outputs.shape[1] - 1)
        return actions.numpy()[:, 0], probabilities.gather(1, actions).log_().numpy()[:, 0]

    def mode(self, outputs: Tensor) -> Array:
        return np.asarray(outputs.numpy().argmax(axis=-1))

    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        log_probs = outputs.log_softmax(dim=-1)
        entropy = -(log_probs.exp() * log_probs).sum(dim=-1)
        return log_probs.gather(-1, actions[..., None])[..., 0], entropy


class MultiDiscrete:
    """Independent axes of any sizes, padded to the largest so that they are one computation."""

    def __init__(self, choices: tuple[int, ...]) -> None:
        column = np.arange(max(choices))
        self._absent = column >= np.array(choices)[:, None]
        self._columns = np.where(self._absent, 0, np.cumsum([0, *choices[:-1]])[:, None] + column)

    def sample(
        self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1.0
    ) -> tuple[Array, Floats]:
        actions, log_probs = Discrete().sample(self._axes(outputs / temperature).flatten(0, 1), rng)
        return actions.reshape(len(outputs), -1), log_probs.reshape(len(outputs), -1).sum(axis=1)

    def mode(self, outputs: Tensor) -> Array:
        return Discrete().mode(self._axes(outputs))

    def log_prob_and_entropy(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        log_probs, entropy = Discrete().log_prob_and_entropy(self._axes(outputs), actions)
        return log_probs.sum(dim=-1), entropy.sum(dim=-1)

    def _axes(self, outputs: Tensor) -> Tensor:
        absent = torch.from_numpy(self._absent).to(outputs.device)
        return outputs[..., torch.from_numpy(self._columns)].masked_fill(absent, 2 * NEVER)


class Gaussian:
    """Means, then deviations. A sample may lie outside −1 to 1, and the game clips it."""

    def sample(
        self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1.0
    ) -> tuple[Array, Floats]:
        mean, log_deviation = self.parameters(outputs)
        noise = torch.from_numpy(rng.standard_normal(tuple(mean.shape), np.float32))
        actions = mean + noise * log_deviation.exp() * temperature**0.5
        return actions.numpy(), self.log_prob_and_entropy(outputs, actions)[0].numpy()

    def mode(self, outputs: Tensor) -> Array:
        return np.asarray(self.parameters(outputs)[0])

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


def choose(head: Head, outputs: Tensor, temperature: float, rng: np.random.Generator) -> Array:
    """The best action of each row at temperature 0, and a drawn one above it."""
    return head.mode(outputs) if temperature < 1e-6 else head.sample(outputs, rng, temperature)[0]
