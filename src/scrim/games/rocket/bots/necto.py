"""Necto and Nexto, the community's yardsticks."""

from collections.abc import Mapping

import numpy as np
import torch

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.actions import controller, table_90
from scrim.games.rocket.bots.entities import necto_inputs, nexto_inputs
from scrim.games.rocket.bots.perceiver import Perceiver, layer, mlp
from scrim.games.rocket.bots.pretrained import Pretrained
from scrim.games.rocket.state import State


class Nexto(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, controller("table90"))
        self._trunk = Perceiver(self._weights, blocks=2, normed=True)
        self._actions = mlp(self._weights, "net.output.net", 3, torch.tensor(table_90()))

    def logits(self, state: State, seats: Ints) -> Floats:
        """(seats, 90), for the rows of the action table."""
        with torch.inference_mode():
            x = self._trunk(*map(torch.from_numpy, nexto_inputs(state, seats)))
            return np.asarray(layer(self._weights, "net.output.emb_convertor", x) @ self._actions.T)


class Necto(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, controller("keyboard"))
        self._trunk = Perceiver(self._weights, blocks=1, normed=False)

    def logits(self, state: State, seats: Ints) -> Floats:
        """(seats, 12): 3 for throttle, 3 for steering, and 2 each for jump, boost and handbrake."""
        with torch.inference_mode():
            x = self._trunk(*map(torch.from_numpy, necto_inputs(state, seats)))
            return np.asarray(layer(self._weights, "net.output.linear", x))
