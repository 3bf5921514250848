"""The networks of the community's bots. Each takes a row of inputs a seat, and gives its logits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch
from torch import Tensor

from scrim.arrays import Array, Floats
from scrim.games.rocket.actions import table_90
from scrim.games.rocket.bots.perceiver import Perceiver, layer, mlp
from scrim.hardware.dense import in_numpy


class _Network(ABC):
    def __init__(self, arrays: Mapping[str, Array], device: str) -> None:
        self._weights = {name: torch.tensor(array, device=device) for name, array in arrays.items()}

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor: ...

    def outputs(self, inputs: Array) -> Floats:
        return in_numpy(self, inputs)


class Nexto(_Network):
    def __init__(self, arrays: Mapping[str, Array], device: str) -> None:
        super().__init__(arrays, device)
        self._trunk = Perceiver(self._weights, blocks=2, normed=True)
        table = torch.tensor(table_90(), device=device)
        self._actions = mlp(self._weights, "net.output.net", 3, table)

    def __call__(self, x: Tensor) -> Tensor:
        """(seats, 90), for the rows of the action table."""
        return layer(self._weights, "net.output.emb_convertor", self._trunk(x)) @ self._actions.T


class Necto(_Network):
    def __init__(self, arrays: Mapping[str, Array], device: str) -> None:
        super().__init__(arrays, device)
        self._trunk = Perceiver(self._weights, blocks=1, normed=False)

    def __call__(self, x: Tensor) -> Tensor:
        """(seats, 12): 3 for throttle, 3 for steering, and 2 each for jump, boost and handbrake."""
        return layer(self._weights, "net.output.linear", self._trunk(x))


class Element(_Network):
    def __call__(self, x: Tensor) -> Tensor:
        """(seats, 21): 3 for each of the five axes, and 2 for each button."""
        for name in ("fc1", "fc2", "fc3", "fc4", "fc5"):
            x = layer(self._weights, name, x, relu=True)
        return torch.cat([layer(self._weights, n, x) for n in ("cat_heads", "ber_heads")], dim=1)


NETWORKS: dict[str, type[_Network]] = {kind.__name__: kind for kind in (Nexto, Necto, Element)}
