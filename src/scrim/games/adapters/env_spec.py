"""What an environment is like, found by trying one out."""

import random
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from types import ModuleType

import numpy as np
import psutil

from scrim.games.adapters.environment import ByAgent, Environment, RocketLike
from scrim.games.adapters.environments import load_module, make_env
from scrim.games.adapters.roles import Roles
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.spaces import MASK, ActionSpace
from scrim.usercode.imports import unpinned, user_code_errors

RESETS = 60


@dataclass(frozen=True)
class Sides:
    names: dict[str, int]  # by agent, or by the start of its name
    chosen: bool  # by the user, so that the environment has no say

    @classmethod
    def of(cls, agents: Sequence[Hashable], setting: int | list[list[str]] | None) -> "Sides":
        """Two kinds of name, such as red_0 and blue_0, are two sides; so are exactly two agents."""
        kinds, names = list(dict.fromkeys(map(_kind, agents))), list(map(str, agents))
        if not isinstance(setting, list):
            pair = [] if setting else kinds if len(kinds) == 2 else names if len(names) == 2 else []
            return cls({name: side for side, name in enumerate(pair)}, bool(setting))
        sides = {name: side for side, own in enumerate(setting) for name in own}
        known = f"Its agents are {', '.join(names):.200}"
        if unknown := sides.keys() - {*kinds, *names}:
            raise ValueError(f"game.sides names {min(unknown)}. {known}")
        if left := [name for name in names if not sides.keys() & {name, _kind(name)}]:
            raise ValueError(f"game.sides leaves out {left[0]}. {known}")
        return cls(sides, True)

    def side(self, env: Environment, agent: Hashable) -> int:
        side = None if self.chosen else env.side(agent)
        return self.names.get(str(agent), self.names.get(_kind(agent), 0)) if side is None else side


@dataclass(frozen=True)
class EnvSpec:
    library: str
    teams: list[int]
    sides: Sides
    guessed_sides: bool  # from the agents' names
    roles: Roles
    rocket: RocketLike
    copy_bytes: int  # of memory


def spec_of(settings: AdapterSettings) -> EnvSpec:
    return _cached_spec(settings.model_dump_json(), load_module(settings.env))


@lru_cache(maxsize=8)
def _cached_spec(settings_json: str, module: ModuleType) -> EnvSpec:
    """`module` is a part of the key, since another launch may have other code of that name."""
    settings = AdapterSettings.model_validate_json(settings_json)
    # So that every process finds the same.
    with user_code_errors(f"The game {unpinned(settings.env)}"), _same_luck():
        return _read_spec(settings)


def _read_spec(settings: AdapterSettings) -> EnvSpec:
    earlier = make_env(settings.env, settings.options)  # which takes the libraries' memory
    first = earlier.reset(0)
    before = psutil.Process().memory_info().rss
    env = make_env(settings.env, settings.options)
    copy_bytes = psutil.Process().memory_info().rss - before
    agents = env.possible_agents or list(first)
    sides, actions = Sides.of(agents, settings.sides), settings.actions
    read = partial(Roles, actions=None if actions is None else ActionSpace.of(actions))
    seen = {a: first[a] if a in first else earlier.observation_space(a).sample() for a in agents}
    roles = read(earlier, seen, bool(earlier.masks))
    if env.possible_agents and MASK not in roles.observation_space.shapes:
        _step(earlier, roles, first)  # a mask may come only after the first step
        roles = read(earlier, seen, bool(earlier.masks))
    sizes, modes = [], Counter[str]()
    for seed in range(1 if env.possible_agents else RESETS):
        observations = env.reset(seed)
        for agent, observation in observations.items():
            roles.vector(env, agent, observation)  # refuses a shape that varies
        counts = Counter(sides.side(env, agent) for agent in env.possible_agents or observations)
        sizes.append((counts[0], counts[1]))
        cars = Counter(map(env.side, observations))
        modes[f"{max(cars[0], cars[1])}v{min(cars[0], cars[1])}"] += 1
    most = np.max(sizes, axis=0)
    teams = [side for side in (0, 1) if most[side] for _ in range(settings.team_size or most[side])]
    guessed = bool(sides.names) and not sides.chosen and env.side(next(iter(observations))) is None
    if isinstance(rocket := env.rocket_settings(partial(_step, env, roles, observations)), dict):
        rocket["modes"] = dict(modes.most_common())
    return EnvSpec(env.library, teams, sides, guessed, roles, rocket, copy_bytes)


def _step(env: Environment, roles: Roles, agents: ByAgent) -> None:
    first = np.zeros(roles.actions.shape, roles.actions.dtype)
    env.step({agent: roles.action(agent, first) for agent in agents})


def _kind(agent: Hashable) -> str:
    return re.sub(r"[-_ ]?\d+$", "", str(agent))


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
