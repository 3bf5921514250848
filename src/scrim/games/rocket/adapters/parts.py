"""RLGym's rewards, done conditions and observation builders, as parts for a batch."""

from typing import Any

import numpy as np

from scrim.arrays import Array, Flags
from scrim.games.adapters.rlgym_envs import parser_input
from scrim.games.rocket.adapters.matches import Follower, PlayerSettings, StockMatch, StockMatches
from scrim.games.rocket.adapters.origins import Origin, arity, each
from scrim.games.rocket.state import State
from scrim.games.spaces import PLAIN


class StockPart:
    """A reward or an ending."""

    def __init__(self, origin: Origin, follower: Follower) -> None:
        self._origin, self._follower = origin, follower
        self._ask = self._is_done if origin.kind in ("ending", "cut") else self._rewards

    def reset(self, state: State, which: Flags) -> None:
        self._follower().reset(self._origin, which)

    def __call__(self, state: State) -> Array:
        matches, rows = self._follower(), []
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
        self, own: StockMatch, part: Any, agents: list[str], theirs: Any, state: State, match: int
    ) -> list[Any]:
        over, ended = bool(state.over[match]), bool(state.ended[match])
        if self._origin.version == 2:
            flags = dict.fromkeys(agents, ended), dict.fromkeys(agents, over and not ended)
            rewards = part.get_rewards(agents, theirs, *flags, own.shared)
            return [rewards[agent] for agent in agents]
        part.pre_step(theirs)
        pay = getattr(part, method := "get_final_reward" if over else "get_reward")
        columns = [theirs.players, state.cars.controls[match].astype(float)]
        if arity(part, method) == 4:  # forks add the policy's own action
            if own.actions is None:
                raise TypeError("it takes the policy's action, so game.actions must be a parser")
            columns.append(parser_input(own.actions))
        return [np.ravel(pay(car, theirs, *more)) for car, *more in zip(*columns, strict=True)]

    def _is_done(
        self, own: StockMatch, part: Any, agents: list[str], theirs: Any, state: State, match: int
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


class StockObservation:
    """In a batch, which begins its matches itself, or else alone."""

    def __init__(self, settings: PlayerSettings, follower: Follower | None) -> None:
        self._settings, self._follower = settings, follower

    def reset(self, state: State, which: Flags) -> None:
        if self._follower is None:
            matches = StockMatches(self._settings, state)
            self._follower = lambda: matches
        self._follower().begin(state, which)

    def __call__(self, state: State) -> Any:
        if self._follower is None:
            self.reset(state, np.ones(len(state), bool))
        assert self._follower
        arrays = self._follower().observe(state)
        return arrays.get(PLAIN, arrays)
