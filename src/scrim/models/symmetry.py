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
        self._inputs, self._outputs = _Reflector(mirror.inputs), _Reflector(mirror.outputs)
        self._critic_inputs = _Reflector(mirror.critic_inputs)

    def inputs(self, x: Tensor) -> Tensor:
        return self._inputs(x, x[:, self._side] < 0)

    def critic_inputs(self, observations: Tensor, x: Tensor) -> Tensor:
        return self._critic_inputs(x, observations[:, self._side] < 0)

    def outputs(self, observations: Tensor, x: Tensor) -> Tensor:
        """An actor's outputs for the folded observations, as outputs for the real ones."""
        return self._outputs(x, observations[:, self._side] < 0)


class _Reflector:
    """Each row looks up its order and its signs, which costs less than `torch.where`."""

    def __init__(self, reflection: Reflection) -> None:
        size = len(reflection.order)
        orders = np.array([range(size), reflection.order], np.int64)
        signs = np.array([(1,) * size, reflection.signs], np.float32)
        # Through NumPy, as a network that is about to be loaded is built on the meta device.
        self._orders, self._signs = (Constant(torch.from_numpy(a)) for a in (orders, signs))

    def __call__(self, x: Tensor, reflected: Tensor) -> Tensor:
        which = reflected.long()
        order, signs = (own.like(x).index_select(0, which) for own in (self._orders, self._signs))
        return x.gather(1, order) * signs
