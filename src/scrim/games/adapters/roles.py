"""Fits agents with different spaces to the one policy that they share."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from scrim.arrays import Array, Ints
from scrim.games.adapters.environment import ByAgent, Environment
from scrim.games.adapters.spaces import Convert, as_array, read_alike, read_mask, read_observation
from scrim.games.spaces import MASK, ActionSpace, ObservationSpace, named

ROLE, TURN = "role", "own_turn"  # inputs that an environment gets only where it needs them


@dataclass(frozen=True)
class Role:
    """Agents with the same spaces."""

    number: int
    actions: ActionSpace
    give: Convert
    outputs: Ints  # where its own choices are among the policy's


class Roles:
    """Each array is padded to the largest, and the choices that an agent lacks are masked."""

    def __init__(
        self, env: Environment, seen: ByAgent, masked: bool, actions: ActionSpace | None
    ) -> None:
        """`seen` has an observation for each agent. `actions` overrules what `env` declares."""
        read: list[tuple[ActionSpace, Convert]] = (
            [(actions, as_array)] * len(seen)
            if actions
            else read_alike([env.action_space(agent) for agent in seen])
        )
        axes = zip_longest(*(own.choices for own, _ in read), fillvalue=0)
        floats = max(own.floats for own, _ in read)
        self.actions = ActionSpace(choices=tuple(map(max, axes)), floats=floats)
        self._firsts = np.cumsum([0, *self.actions.choices], dtype=int)[:-1]
        self._roles: dict[Hashable, Role] = {}
        kinds: dict[Hashable, int] = {}
        largest: dict[str, Array] = {}
        for (agent, observation), (own, give) in zip(seen.items(), read, strict=True):
            parts = read_observation(observation, env.observation_space(agent))
            spaces = own, *((name, array.shape) for name, array in parts.items())
            kind = kinds.setdefault(spaces, len(kinds))
            places = [self._firsts[i] + n for i, k in enumerate(own.choices) for n in range(k)]
            self._roles[agent] = Role(kind, own, give, np.array(places, np.int64))
            for name, array in parts.items():
                largest[name] = _holding_both(name, largest.get(name, array), array)
        self._first = next(iter(self._roles.values()))
        self._padded = len(kinds) > 1
        if self._padded:
            largest[ROLE] = np.zeros(len(kinds))
        if env.takes_turns:
            largest[TURN] = np.zeros(1)
        lacking = any(own != self.actions for own, _ in read)
        if not floats and (masked or lacking or env.takes_turns or MASK in largest):
            largest[MASK] = np.zeros(self.actions.outputs)
        self.observation_space = ObservationSpace.of(named(largest), 0)
        shapes = self.observation_space.shapes
        self._plain = next(iter(shapes.values())) if len(shapes) == 1 else None

    def action(self, agent: Hashable, chosen: Array) -> Any:
        """As the environment takes it."""
        role = self._roles.get(agent, self._first)
        if self._padded:
            shape = role.actions.shape
            chosen = np.atleast_1d(chosen)[: math.prod(shape)].reshape(shape)
        return role.give(chosen)

    def vector(self, env: Environment, agent: Hashable, observation: Any) -> Array:
        """What the policy is shown."""
        fits = getattr(observation, "shape", ()) == self._plain and not env.masks
        if fits and observation.dtype.kind == "f":
            return observation.ravel()  # type: ignore[no-any-return]
        role, shapes = self._roles.get(agent, self._first), self.observation_space.shapes
        parts = read_observation(observation, env.observation_space(agent))
        if agent in env.masks:
            parts.setdefault(MASK, read_mask(env.masks[agent]))
        if MASK in shapes:
            parts[MASK] = self._mask(role, parts.get(MASK), env.waits(agent))
        elif MASK in parts:
            raise ValueError(f"it gives an {MASK}, and gave none at the start or has no choices")
        if env.takes_turns:
            parts[TURN] = np.array([not env.waits(agent)])
        if self._padded:
            parts[ROLE] = np.arange(shapes[ROLE][0]) == role.number
            parts = _padded(named(parts), shapes)
        return self.observation_space.join(named(parts), 0)

    def _mask(self, role: Role, given: Array | None, waits: bool) -> Array:
        mask = np.zeros(self.actions.outputs, np.float32)
        if given is not None and given.shape != role.outputs.shape:
            raise ValueError(
                f"its {MASK} has shape {given.shape}, for {role.actions.choices} choices"
            )
        if not waits:
            mask[role.outputs] = 1 if given is None else given
        # An axis with nothing to choose is held to its first choice, and so teaches nothing.
        mask[self._firsts[np.maximum.reduceat(mask, self._firsts) == 0]] = 1
        return mask


def _holding_both(name: str, one: Array, other: Array) -> Array:
    one, other = np.atleast_1d(one, other)
    if one.ndim != other.ndim:
        raise ValueError(
            f"its agents' {name} has {one.ndim} axes for one, and {other.ndim} for another"
        )
    return np.zeros(np.maximum(one.shape, other.shape), one.dtype)


def _padded(parts: Mapping[str, Array], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    whole = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name, array in parts.items():
        whole[name][tuple(map(slice, array.shape))] = array
    return whole
