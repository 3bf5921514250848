"""The behaviour policy: a learner, as the worker that plays for it knows it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from scrim.arrays import Array, Floats
from scrim.games.protocol import Game
from scrim.rollouts.teachers import TeacherMixture

if TYPE_CHECKING:
    from scrim.models.actor_critic import Actor

# Waits for the actions that were asked for, and gives them with their log-probabilities.
PendingActions: TypeAlias = Callable[[], tuple[Array, Floats]]


@dataclass(kw_only=True)
class Behaviour(ABC):
    remote: ClassVar[bool] = False  # the learner's process runs the actor, and keeps what it saw

    game: Game[Any]
    gamma: Callable[[int], float]  # at a run's steps
    version: int = -1
    keeps_states: bool = False
    samples_rewards: bool = False
    teachers: TeacherMixture | None = None

    @abstractmethod
    def submit(self, observations: Array, noise: Floats) -> PendingActions:
        """Asks for an action for each observation."""

    def load_weights(self, version: int, weights: Mapping[str, Array]) -> None:
        self.version = version


@dataclass(kw_only=True)
class BehaviourPolicy(Behaviour):
    """With the actor in this process."""

    actor: "Actor"

    def submit(self, observations: Array, noise: Floats) -> PendingActions:
        chosen = self.actor.sample(observations, noise)
        return lambda: chosen

    def load_weights(self, version: int, weights: Mapping[str, Array]) -> None:
        from scrim.models.weights import load_weights

        if version != self.version:
            load_weights(self.actor, weights)
        self.version = version
