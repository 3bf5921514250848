"""What the community's bots have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.actions import Controller
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import State
from scrim.games.rocket.view import View
from scrim.games.spaces import InferenceModel


class Pretrained(ABC):
    """It plays its highest logit, with the timing of RLGym 1, in which it was trained."""

    tick_skip = 8
    action_delay = 7
    hitbox = "octane"

    def __init__(self, arrays: Mapping[str, Array], controller: Controller) -> None:
        self._arrays = arrays
        self._controller = controller
        self.actions = controller.space

    @abstractmethod
    def inputs(self, state: State, seats: Ints) -> Floats:
        """(seats, size)"""

    @cached_property
    def network(self) -> InferenceModel:
        """A worker that has no PyTorch sets this to one in the learner's process."""
        return self.network_on("cpu")

    def network_on(self, device: str) -> InferenceModel:
        from scrim.games.rocket.bots.networks import NETWORKS

        return NETWORKS[type(self).__name__](self._arrays, device)

    def logits(self, state: State, seats: Ints) -> Floats:
        return self.network.outputs(self.inputs(state, seats))

    def outputs(self, matches: View, seats: Ints) -> Floats:
        return self.logits(matches.state, seats)

    def meanings(self, actions: Array) -> Floats:
        return self._controller.meanings(actions)

    def act(self, matches: RocketMatches, seats: Ints) -> None:
        self.control(matches, seats, self.actions.highest(self.outputs(matches, seats)))

    def control(self, matches: RocketMatches, seats: Ints, actions: Array) -> None:
        matches.use_hitbox(seats, self.hitbox)
        matches.control(seats, self._controller.controls(actions), self.action_delay)
