"""Necto and Nexto, the community's yardsticks."""

from collections.abc import Mapping

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.actions import controller
from scrim.games.rocket.bots.entities import necto_inputs, nexto_inputs
from scrim.games.rocket.bots.pretrained import Pretrained
from scrim.games.rocket.state import State


class Nexto(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, controller("table90"))

    def inputs(self, state: State, seats: Ints) -> Floats:
        return nexto_inputs(state, seats)


class Necto(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, controller("keyboard"))

    def inputs(self, state: State, seats: Ints) -> Floats:
        return necto_inputs(state, seats)
