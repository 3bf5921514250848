"""PettingZoo's environments: those whose agents act at once, and those that take turns."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from scrim.games.adapters.environment import ByAgent, Environment, Step
from scrim.games.spaces import MASK


class _PettingZoo(Environment):
    library = "PettingZoo"

    def __init__(self, env: Any) -> None:
        self._env = env
        self.possible_agents = getattr(env, "possible_agents", None)

    def action_space(self, agent: Hashable) -> Any:
        return self._env.action_space(agent)

    def observation_space(self, agent: Hashable) -> Any:
        return self._env.observation_space(agent)

    def _take_masks(self, infos: ByAgent) -> None:
        self.masks = {a: i[MASK] for a, i in infos.items() if isinstance(i, Mapping) and MASK in i}


class ParallelEnvironment(_PettingZoo):
    def reset(self, seed: int) -> ByAgent:
        observations, infos = self._env.reset(seed=seed)
        self._take_masks(infos or {})
        return self._of_live_agents(observations, ())

    def step(self, actions: ByAgent) -> Step:
        observations, rewards, ended, cut_off, infos = self._env.step(actions)
        self._take_masks(infos or {})
        return self._of_live_agents(observations, actions), rewards, ended, cut_off

    def _of_live_agents(self, observations: ByAgent, acted: Any) -> ByAgent:
        return {a: seen for a, seen in observations.items() if a in acted or a in self._env.agents}


class TurnEnvironment(_PettingZoo):
    """A step is one turn. The other agents wait through it, so that its rewards reach them."""

    takes_turns = True

    def reset(self, seed: int) -> ByAgent:
        self._env.reset(seed=seed)
        self._take_masks(self._env.infos)
        return self._observations()

    def step(self, actions: ByAgent) -> Step:
        env = self._env
        env.step(actions[env.agent_selection])
        self._take_masks(env.infos)
        observations, ended, cut_off = self._observations(), {}, {}
        rewards = defaultdict(float, {a: np.sum(reward) for a, reward in env.rewards.items()})
        while env.agents:  # an agent that is done takes one more turn, to leave
            agent = env.agent_selection
            if not (env.terminations[agent] or env.truncations[agent]):
                break
            ended[agent], cut_off[agent] = env.terminations[agent], env.truncations[agent]
            env.step(None)
        return observations, rewards, ended, cut_off

    def waits(self, agent: Hashable) -> bool:
        return bool(agent != self._env.agent_selection)

    def _observations(self) -> ByAgent:
        return {agent: self._env.observe(agent) for agent in self._env.agents}
