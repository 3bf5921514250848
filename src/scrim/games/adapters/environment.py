"""The few calls by which Scrim runs an environment of any library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

ByAgent: TypeAlias = Mapping[Hashable, Any]
# The built-in game's like settings, or why there are none. None outside Rocket League.
RocketLike: TypeAlias = dict[str, Any] | str | None
Step: TypeAlias = tuple[ByAgent, ByAgent, ByAgent, ByAgent]  # seen, earned, ended and cut off


class Environment(ABC):
    library: str
    possible_agents: Sequence[Hashable] | None = None
    takes_turns = False
    masks: ByAgent = {}  # of the last reset or step, where they come beside the observations
    parts: Mapping[str, Any] = {}  # what a policy plays with, by the built-in game's settings

    @abstractmethod
    def reset(self, seed: int) -> ByAgent: ...

    @abstractmethod
    def step(self, actions: ByAgent) -> Step: ...

    def stages(self, actions: ByAgent) -> Iterator[Any]:
        """`step`, with pauses; its result comes last. Copies that run a stage one after another
        find its code still in the processor's cache."""
        yield self.step(actions)

    @abstractmethod
    def action_space(self, agent: Hashable) -> Any: ...

    def observation_space(self, agent: Hashable) -> Any:
        return None  # what an RLGym builder declares is often wrong, so the arrays are trusted

    def waits(self, agent: Hashable) -> bool:
        """Whether it is another agent's turn."""
        return False

    def side(self, agent: Hashable) -> int | None:
        return None

    def score(self) -> tuple[int, int] | None:
        """The goals of this episode, in a game that has them."""
        return None

    def rocket_settings(self, step: Callable[[], object]) -> RocketLike:
        """`step` plays on by one decision."""
        return None
