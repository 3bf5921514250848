"""What an environment is like, found by resetting one many times."""

import random
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.games.adapters.environments import Environment
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.adapters.spaces import as_array, read_actions, read_observation
from scrim.games.spaces import ActionSpace, ObservationSpace

RESETS = 60


@dataclass(frozen=True)
class EnvSpec:
    library: str
    teams: list[int]
    sides: dict[Hashable, int]  # by agent or by the start of its name, where the state does not say
    observation_space: ObservationSpace
    actions: ActionSpace
    convert: Callable[[Array], Any]

    def side(self, env: Environment, agent: Hashable) -> int:
        side = env.side(agent)
        return self.sides.get(agent, self.sides.get(_kind(agent), 0)) if side is None else side


def read_spec(env: Environment, settings: AdapterSettings) -> EnvSpec:
    with _same_luck():  # so that every process finds the same
        first = env.reset(0)
        agent = next(iter(first))
        space = ObservationSpace.of(read_observation(first[agent], env.observation_space(agent)), 0)
        if settings.actions is None:
            actions, convert = read_actions(env.action_space(agent))
        else:
            actions, convert = ActionSpace.of(settings.actions), as_array
        spec = EnvSpec(
            env.library, [], _sides(env.possible_agents or list(first)), space, actions, convert
        )
        most = Counter(spec.side(env, agent) for agent in env.possible_agents or ())
        for seed in range(1 if env.possible_agents else RESETS):
            observations = env.reset(seed)
            most |= Counter(spec.side(env, agent) for agent in observations)
            for agent, observation in observations.items():
                space.join(read_observation(observation, env.observation_space(agent)), 0)
                if settings.actions is None and read_actions(env.action_space(agent))[0] != actions:
                    raise ValueError("its agents have different actions, and share one policy")
    spec.teams.extend(
        side for side in sorted(most) for _ in range(settings.team_size or most[side])
    )
    return spec


def _kind(agent: Hashable) -> str:
    return re.sub(r"[-_ ]?\d+$", "", str(agent))


def _sides(agents: list[Hashable]) -> dict[Hashable, int]:
    """Two kinds of name, such as red_0 and blue_0, are two sides; so are exactly two agents."""
    kinds: list[Hashable] = list(dict.fromkeys(map(_kind, agents)))
    pair = kinds if len(kinds) == 2 else agents if len(agents) == 2 else []
    return {key: side for side, key in enumerate(pair)}


def seed_everything(seed: int) -> None:
    """RLGym's parts draw from the global generators."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


@contextmanager
def _same_luck() -> Iterator[None]:
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    seed_everything(0)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
