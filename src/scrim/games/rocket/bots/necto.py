"""Necto and Nexto, the community's yardsticks."""

from collections.abc import Mapping

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.actions import controller
from scrim.games.rocket.bots.entities import necto_inputs, nexto_inputs
from scrim.games.rocket.bots.pretrained import Pretrained
from scrim.games.rocket.state import State


class Nexto(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, controller("table90"))

    def inputs(self, state: State, seats: Ints) -> Floats:
        return _joined(*nexto_inputs(state, seats))


class Necto(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, controller("keyboard"))

    def inputs(self, state: State, seats: Ints) -> Floats:
        return _joined(*necto_inputs(state, seats))


def _joined(queries: Floats, entities: Floats) -> Floats:
    return np.concatenate([queries, entities.reshape(len(queries), -1)], axis=1)
