"""Stock RLGym parts, called match by match. Each match has its own copy, with its own memory."""

import copy
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from scrim.arrays import Array, Flags
from scrim.games.rocket.adapters.states import agents_of, from_rlgym, to_rlgym
from scrim.games.rocket.state import State


class _Copies:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._copies: dict[int, tuple[Any, dict[str, Any]]] = {}  # with each one's shared_info

    def reset(self, state: State, which: Flags) -> None:
        for match in np.flatnonzero(which).tolist():
            if match not in self._copies:
                self._copies[match] = self._make(), {}
            part, shared = self._copies[match]
            part.reset(agents_of(state.teams), to_rlgym(state, match), shared)

    def _each(self, state: State) -> Iterator[tuple[Any, list[str], Any, dict[str, Any]]]:
        agents = agents_of(state.teams)
        for match in range(len(state)):
            part, shared = self._copies[match]
            yield part, agents, to_rlgym(state, match), shared


class StockReward(_Copies):
    def __call__(self, state: State) -> Array:
        rows = []
        for match, (part, agents, theirs, shared) in enumerate(self._each(state)):
            ended = dict.fromkeys(agents, bool(state.ended[match]))
            cut_off = dict.fromkeys(agents, bool(state.over[match] and not state.ended[match]))
            rewards = part.get_rewards(agents, theirs, ended, cut_off, shared)
            rows.append([rewards[agent] for agent in agents])
        return np.array(rows, np.float32)


class StockObservation(_Copies):
    def __call__(self, state: State) -> Array:
        rows = []
        for part, agents, theirs, shared in self._each(state):
            seen = part.build_obs(agents, theirs, shared)
            rows.append([seen[agent] for agent in agents])
        return np.array(rows, np.float32)


class StockEnding(_Copies):
    def __call__(self, state: State) -> Array:
        return np.array([any(part.is_done(*rest).values()) for part, *rest in self._each(state)])


class StockStart:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._mutator = make()

    def __call__(self, state: State, rng: np.random.Generator) -> None:
        for match in range(len(state)):
            self._mutator.apply(theirs := to_rlgym(state, match), {})
            from_rlgym(theirs, state, match)


ADAPTERS = {
    "RewardFunction": StockReward,
    "ObsBuilder": StockObservation,
    "DoneCondition": StockEnding,
    "StateMutator": StockStart,
}


def _adapter_for(found: Any) -> Any:
    kind = found if isinstance(found, type) else type(found)
    if api := sys.modules.get("rlgym.api"):  # RLGym is optional, and its parts have imported it
        for name, adapter in ADAPTERS.items():
            if issubclass(kind, getattr(api, name)):
                return adapter
    return None


def is_rlgym_part(found: Any) -> bool:
    return _adapter_for(found) is not None


def adapted(found: Any, options: Mapping[str, Any]) -> tuple[Any, Mapping[str, Any]]:
    """A part and its options. An RLGym class or instance becomes a batched part's class."""
    if not (adapter := _adapter_for(found)):
        return found, options
    make = partial(found, **options) if isinstance(found, type) else partial(copy.deepcopy, found)
    return adapter, {"make": make}
