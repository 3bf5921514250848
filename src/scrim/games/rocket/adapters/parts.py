"""RLGym's rewards, done conditions and observation builders, as parts for a batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags
from scrim.games.adapters.rlgym_envs import parser_input
from scrim.games.rocket.adapters.batch import GetBatch, PlayerSettings, RLGymBatch, RLGymMatch
from scrim.games.rocket.adapters.origins import Origin, arity, each, origin_of
from scrim.games.rocket.parts import make_part
from scrim.games.rocket.state import State
from scrim.games.spaces import PLAIN
from scrim.usercode.parts import Part


def make_any_part(
    get_batch: GetBatch,
    kind: str,
    name: str,
    built_in: Mapping[str, Any],
    options: Mapping[str, Any],
) -> Part:
    """A reward, a statistic or an ending, which may be RLGym's."""
    if origin := origin_of(kind, name, options):
        return Part(kind, name, RLGymPart, {"origin": origin, "get_batch": get_batch})
    return make_part(kind, name, built_in, options)


class RLGymPart:
    """A reward or an ending."""

    def __init__(self, origin: Origin, get_batch: GetBatch) -> None:
        self._origin, self._get_batch = origin, get_batch
        self._ask = self._is_done if origin.kind in ("ending", "cut") else self._rewards

    def reset(self, state: State, which: Flags) -> None:
        self._get_batch().reset(self._origin, which)

    def __call__(self, state: State) -> Array:
        matches, rows = self._get_batch(), []
        matches.follow(state)
        every = np.ones(len(state), bool)
        for match, (own, part, theirs) in enumerate(matches.calls(self._origin, every)):
            # One variable may be named twice, and its memory must take one step.
            if id(part) not in own.answers:
                own.answers[id(part)] = self._ask(own, part, matches.agents, theirs, state, match)
            rows.append(own.answers[id(part)])
        values = np.array(rows, np.float32)
        if values[0, 0].size != 1:
            raise ValueError(f"it gave a car {values[0, 0].size} rewards. Add them up to one")
        return values.reshape(len(state), len(state.teams))

    def _rewards(
        self, own: RLGymMatch, part: Any, agents: list[str], theirs: Any, state: State, match: int
    ) -> list[Any]:
        over, ended = bool(state.over[match]), bool(state.ended[match])
        if self._origin.version == 2:
            flags = dict.fromkeys(agents, ended), dict.fromkeys(agents, over and not ended)
            rewards = part.get_rewards(agents, theirs, *flags, own.shared)
            return [rewards[agent] for agent in agents]
        part.pre_step(theirs)
        pay = getattr(part, method := "get_final_reward" if over else "get_reward")
        columns = [theirs.players, own.previous_actions]
        if arity(part, method) == 4:  # forks add the policy's own action
            if own.actions is None:
                raise TypeError("it takes the policy's action, so game.actions must be a parser")
            columns.append(parser_input(own.actions))
        return [np.ravel(pay(car, theirs, *more)) for car, *more in zip(*columns, strict=True)]

    def _is_done(
        self, own: RLGymMatch, part: Any, agents: list[str], theirs: Any, state: State, match: int
    ) -> list[Any]:
        if self._origin.version == 2:
            return [any(part.is_done(agents, theirs, own.shared).values())] * len(agents)
        methods = ("is_terminal", "is_truncated")  # the second is rocket-learn's
        asked = [
            getattr(one, name)(theirs)
            for one in each(part)
            for name in methods
            if hasattr(one, name)
        ]
        return [any(asked)] * len(agents)


class BuilderObservation:
    """In a batch, which begins its matches itself, or else alone."""

    def __init__(self, settings: PlayerSettings, get_batch: GetBatch | None) -> None:
        self._settings, self._get_batch = settings, get_batch

    def reset(self, state: State, which: Flags) -> None:
        if self._get_batch is None:
            matches = RLGymBatch(self._settings, state)
            self._get_batch = lambda: matches
        self._get_batch().begin(state, which)

    def __call__(self, state: State) -> Any:
        if self._get_batch is None:
            self.reset(state, np.ones(len(state), bool))
        assert self._get_batch
        arrays = self._get_batch().observe(state)
        return arrays.get(PLAIN, arrays)
