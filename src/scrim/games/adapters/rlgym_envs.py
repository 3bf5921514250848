"""The environments of RLGym 2 and of rlgym_sim, bare or inside a wrapper of the user's."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.games.adapters.environment import ByAgent, Environment, RocketLike, Step
from scrim.games.adapters.isolation import claim, unshare
from scrim.games.adapters.rocketsim import has_stock_step, speed_up

HITBOXES = "octane", "dominus", "plank", "breakout", "hybrid", "merc"  # in RocketSim's order
PLAYING = {
    "observation": "obs_builder",
    "actions": "action_parser",
    "shared_info": "shared_info_provider",
}
TRAINING = "state_mutator", "reward_fn", "termination_cond", "truncation_cond"
SIM_PLAYING = {"observation": "_obs_builder", "actions": "_action_parser"}
SIM_TRAINING = "_state_setter", "_reward_fn", "_terminal_conditions"


class RLGymEnvironment(Environment):
    library = "RLGym"

    def __init__(self, env: Any) -> None:
        self._env = env
        self._engine = getattr(env, "transition_engine", env)
        _require_own(self._engine)
        unshare(env, [*PLAYING.values(), *TRAINING])
        speed_up(self._engine)
        self._is_stock = has_stock_step(env)
        self.parts = {key: getattr(env, name, None) for key, name in PLAYING.items()}

    def agents(self) -> list[Hashable]:
        return list(self._env.agents)

    def reset(self, seed: int) -> ByAgent:
        return dict(self._env.reset())

    def step(self, actions: ByAgent) -> Step:
        return _stopping_together(*self._env.step(actions))

    def stages(self, actions: ByAgent) -> Iterator[Any]:
        if not self._is_stock:
            yield self.step(actions)
            return
        env, engine, shared = self._env, self._engine, self._env.shared_info
        yield (controls := env.action_parser.parse_actions(actions, engine.state, shared))
        yield (state := engine.step(controls, shared))
        agents = engine.agents
        if env.shared_info_provider is not None:
            env.shared_info = shared = env.shared_info_provider.step(agents, state, shared)
        yield (seen := env.obs_builder.build_obs(agents, state, shared))
        ended, cut_off = (
            dict.fromkeys(agents, False) if rule is None else rule.is_done(agents, state, shared)
            for rule in (env.termination_cond, env.truncation_cond)
        )
        rewards = env.reward_fn.get_rewards(agents, state, ended, cut_off, shared)
        yield _stopping_together(seen, rewards, ended, cut_off)

    def action_space(self, agent: Hashable) -> Any:
        return self._env.action_space(agent)

    def side(self, agent: Hashable) -> int | None:
        cars = getattr(self._env.state, "cars", None)
        return int(cars[agent].team_num) if isinstance(cars, dict) and agent in cars else None

    def score(self) -> tuple[int, int] | None:
        if not hasattr(state := self._env.state, "scoring_team"):
            return None
        return int(state.scoring_team == 0), int(state.scoring_team == 1)

    def rocket_settings(self, step: Callable[[], object]) -> RocketLike:
        if not hasattr(state := self._env.state, "boost_pad_timers"):
            return None
        before = state.tick_count
        step()
        return {
            "tick_skip": int(self._env.state.tick_count - before),
            "action_delay": int(getattr(self._engine, "_rlbot_delay", True)),
            "hitbox": HITBOXES[next(iter(state.cars.values())).hitbox_type],
        }


class _RowForEachCar(Environment):
    """Takes and gives arrays, as rlgym-ppo expects."""

    _env: Any

    @abstractmethod
    def agents(self) -> list[Hashable]: ...

    def reset(self, seed: int) -> ByAgent:
        return self._by_agent(self._env.reset())

    def step(self, actions: ByAgent) -> Step:
        agents = self.agents()
        chosen = parser_input(np.array([actions[agent] for agent in agents]))
        seen, rewards, ended, *cut_off, _ = self._env.step(chosen)
        return (
            self._by_agent(seen),
            dict(zip(agents, np.ravel(rewards), strict=True)),
            dict.fromkeys(agents, np.any(ended)),
            dict.fromkeys(agents, np.any(cut_off)),
        )

    def action_space(self, agent: Hashable) -> Any:
        return self._env.action_space

    def _by_agent(self, seen: Any) -> ByAgent:
        if isinstance(seen, tuple) and len(seen) == 2 and isinstance(seen[1], dict):
            seen = seen[0]  # with Gymnasium's info
        if isinstance(seen, Mapping) and list(seen) == self.agents():
            return seen
        if len(agents := self.agents()) == 1 and len(seen) != 1:  # a lone car's comes bare
            seen = [seen]
        return dict(zip(agents, seen, strict=True))


class SimEnvironment(_RowForEachCar):
    library = "rlgym_sim"

    def __init__(self, env: Any) -> None:
        self._env = env
        _require_own(env._match)
        unshare(env._match, [*SIM_PLAYING.values(), *SIM_TRAINING])
        self.parts = {key: getattr(env._match, name) for key, name in SIM_PLAYING.items()}
        self.parts |= {"shared_info": None}

    def agents(self) -> list[Hashable]:
        return [player.car_id for player in self._env._prev_state.players]

    def side(self, agent: Hashable) -> int | None:
        return next(int(p.team_num) for p in self._env._prev_state.players if p.car_id == agent)

    def score(self) -> tuple[int, int] | None:
        lead = int(self._env._match.get_result(self._env._prev_state))
        return max(lead, 0), max(-lead, 0)

    def rocket_settings(self, step: Callable[[], object]) -> RocketLike:
        # It takes the state one tick into a step, and plays out the rest before the next action.
        tick_skip = int(self._env._game.tick_skip)
        return {"tick_skip": tick_skip, "action_delay": tick_skip - 1}


class WrappedEnvironment(_RowForEachCar):
    """The user's own wrapper may change rewards or endings, so play goes through it."""

    def __init__(self, env: Any, core: Any, inner: RLGymEnvironment | SimEnvironment) -> None:
        self._env, self._core, self._inner = env, core, inner
        self.library, self.parts = inner.library, inner.parts

    def agents(self) -> list[Hashable]:
        return self._inner.agents()

    def side(self, agent: Hashable) -> int | None:
        return self._inner.side(agent)

    def score(self) -> tuple[int, int] | None:
        return self._inner.score()

    def rocket_settings(self, step: Callable[[], object]) -> RocketLike:
        reset, built = self._core.reset, list[Any]()

        def watched(*arguments: Any, **options: Any) -> Any:
            built[:] = map(np.array, self._by_agent(seen := reset(*arguments, **options)).values())
            return seen

        settings = self._inner.rocket_settings(step)
        self._core.reset = watched
        shown = list(self.reset(0).values())
        self._core.reset = reset
        if not settings or (np.shape(shown) == np.shape(built) and np.allclose(shown, built)):
            return settings
        return (
            f"its wrapper, {type(self._env).__name__}, changes the observations. Make that change "
            "in the observation builder instead"
        )


def parser_input(actions: Array) -> Array:
    """A row for each car, as RLGym 1's parsers take it: an index, or floats to scale in place."""
    rows = actions.reshape(len(actions), -1)
    return rows if rows.shape[1] == 1 and rows.dtype.kind == "i" else rows.astype(np.float32)


def _stopping_together(seen: ByAgent, rewards: ByAgent, ended: ByAgent, cut_off: ByAgent) -> Step:
    """As in RLGym's trainers, the episode stops for all when it stops for one."""
    if any(ended.values()) or any(cut_off.values()):
        cut_off = dict.fromkeys(seen, True)
    return seen, rewards, ended, cut_off


def _require_own(engine: Any) -> None:
    if not claim(engine):
        raise ValueError("its copies share one engine. Make the engine inside the function")
