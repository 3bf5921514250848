"""A network's weights, to and from plain arrays."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from scrim.arrays import Array


class Constant:
    """A tensor that is no weight, kept on each device that has asked for it."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor
        self._copies: dict[torch.device, Tensor] = {}

    def like(self, other: Tensor) -> Tensor:
        if other.is_cpu:
            return self._tensor
        if other.device not in self._copies:
            self._copies[other.device] = self._tensor.to(other.device)
        return self._copies[other.device]


def trainable(network: nn.Module) -> list[Tensor]:
    return [weight for weight in network.parameters() if weight.requires_grad]


def weights_of(network: nn.Module) -> dict[str, Array]:
    """A copy that later training leaves alone."""
    return {
        name: value.to("cpu", copy=True).numpy() for name, value in network.state_dict().items()
    }


def load_weights(network: nn.Module, weights: Mapping[str, Array]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def require_same_shapes(network: nn.Module, weights: Mapping[str, Array]) -> None:
    """Raises ValueError for weights of another network."""
    ours = {name: tuple(value.shape) for name, value in network.state_dict().items()}
    theirs = {name: array.shape for name, array in weights.items()}
    for name in ours | theirs:
        if ours.get(name) != theirs.get(name):
            raise ValueError(f"{name} was saved as {theirs.get(name)}, and is now {ours.get(name)}")
