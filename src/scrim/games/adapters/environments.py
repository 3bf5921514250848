"""An RLGym or a PettingZoo environment, behind the same few calls."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

ByAgent: TypeAlias = Mapping[Hashable, Any]


class RLGymEnvironment:
    library = "RLGym"
    possible_agents = None

    def __init__(self, env: Any) -> None:
        self._env = env

    def reset(self, seed: int) -> ByAgent:
        return dict(self._env.reset())

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent]:
        observations, rewards, ended, cut_off = self._env.step(actions)
        # As in RLGym's trainers, the episode stops for all when it stops for one.
        if any(ended.values()) or any(cut_off.values()):
            cut_off = dict.fromkeys(ended, True)
        return observations, rewards, ended, cut_off

    def action_space(self, agent: Hashable) -> Any:
        return self._env.action_space(agent)

    def observation_space(self, agent: Hashable) -> Any:
        return None  # what a builder declares is often wrong, so the arrays are trusted

    def side(self, agent: Hashable) -> int | None:
        cars = getattr(self._env.state, "cars", None)
        return int(cars[agent].team_num) if isinstance(cars, dict) and agent in cars else None

    def score(self) -> tuple[int, int] | None:
        if not hasattr(state := self._env.state, "scoring_team"):
            return None
        return int(state.scoring_team == 0), int(state.scoring_team == 1)


class PettingZooEnvironment:
    library = "PettingZoo"

    def __init__(self, env: Any) -> None:
        self._env = env
        self.possible_agents = getattr(env, "possible_agents", None)

    def reset(self, seed: int) -> ByAgent:
        return self._of_live_agents(self._env.reset(seed=seed)[0], ())

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent]:
        observations, rewards, ended, cut_off, _ = self._env.step(actions)
        return self._of_live_agents(observations, actions), rewards, ended, cut_off

    def action_space(self, agent: Hashable) -> Any:
        return self._env.action_space(agent)

    def observation_space(self, agent: Hashable) -> Any:
        return self._env.observation_space(agent)

    def side(self, agent: Hashable) -> int | None:
        return None

    def score(self) -> tuple[int, int] | None:
        return None

    def _of_live_agents(self, observations: ByAgent, acted: Any) -> ByAgent:
        return {a: seen for a, seen in observations.items() if a in acted or a in self._env.agents}


Environment: TypeAlias = RLGymEnvironment | PettingZooEnvironment


def wrap(env: Any) -> Environment:
    if hasattr(env, "transition_engine") or (
        hasattr(type(env), "action_spaces") and hasattr(env, "set_state")
    ):
        return RLGymEnvironment(env)
    if hasattr(env, "agent_iter"):
        raise TypeError("it takes turns. Use PettingZoo's parallel_env, or its aec_to_parallel")
    if hasattr(env, "step") and hasattr(env, "action_space") and callable(env.action_space):
        return PettingZooEnvironment(env)
    raise TypeError(
        f"it gave a {type(env).__name__}, and not an RLGym v2 or PettingZoo parallel environment"
    )
