"""Folds a game along its mirror line, so that what is learned on one side serves on the other."""

import numpy as np
import torch
from torch import Tensor

from scrim.games.spaces import Mirror, Reflection
from scrim.models.weights import Constant


class MirrorSymmetry:
    """The layers only ever see observations whose side is 0 or more. It has no weights."""

    def __init__(self, mirror: Mirror) -> None:
        self._side = mirror.side
        self._inputs, self._outputs = _matrix(mirror.inputs), _matrix(mirror.outputs)

    def inputs(self, x: Tensor) -> Tensor:
        return torch.where(x[:, self._side, None] < 0, x @ self._inputs.like(x), x)

    def outputs(self, observations: Tensor, x: Tensor) -> Tensor:
        """An actor's outputs for the folded observations, as outputs for the real ones."""
        return torch.where(observations[:, self._side, None] < 0, x @ self._outputs.like(x), x)


def _matrix(reflection: Reflection) -> Constant:
    columns = np.eye(len(reflection.order))[:, reflection.order] * reflection.signs
    return Constant(torch.from_numpy(columns.astype(np.float32)))
