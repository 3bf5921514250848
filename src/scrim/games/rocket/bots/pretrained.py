"""What the community's bots have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.actions import Controller
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import State
from scrim.games.rocket.view import View


class Pretrained(ABC):
    """It plays its highest logit, with the timing of RLGym 1, in which it was trained."""

    tick_skip = 8
    action_delay = 7

    def __init__(self, arrays: Mapping[str, Array], controller: Controller) -> None:
        self._weights = {name: torch.tensor(array) for name, array in arrays.items()}
        self._controller = controller
        self.actions = controller.space

    @abstractmethod
    def logits(self, state: State, seats: Ints) -> Floats: ...

    def outputs(self, matches: View, seats: Ints) -> Floats:
        return self.logits(matches.state, seats)

    def meanings(self, actions: Array) -> Floats:
        return self._controller.meanings(actions)

    def act(self, matches: RocketMatches, seats: Ints) -> None:
        best = self.actions.highest(self.outputs(matches, seats))
        matches.control(seats, self._controller.controls(best), self.action_delay)
