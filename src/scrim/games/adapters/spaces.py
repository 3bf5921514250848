"""Other libraries' spaces, in Scrim's terms."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from scrim.arrays import Array
from scrim.games.spaces import MASK, PLAIN, ActionSpace, named

Convert: TypeAlias = Callable[[Array], Any]

LEVELS = 11
UNBOUNDED = 1e9  # a Box may give its type's largest number in place of infinity
HINT = "Say what it takes with game.actions: 90, [3, 3, 2] or { floats = 8 }."


def read_actions(
    space: Any, levels: bool = False, limit: float | None = None
) -> tuple[ActionSpace, Convert]:
    """The actions of a Gymnasium or RLGym space, and how to hand one to the environment.

    With `levels`, each float becomes a choice. A policy has choices or floats, and never both.
    `limit` stands in for a bound that a Box lacks, where nothing larger could matter.
    """
    kind = type(space).__name__
    if kind in ("Tuple", "Dict"):
        return _read_several(space.spaces, levels)
    start = getattr(space, "start", 0)
    if kind == "Discrete":
        return ActionSpace.of(space.n), lambda action: int(action + start)
    if kind in ("MultiDiscrete", "MultiBinary"):
        choices = space.nvec if kind == "MultiDiscrete" else np.full(space.shape, 2)
        return ActionSpace.of(choices), lambda action: np.asarray(
            action.reshape(space.shape) + start, space.dtype
        )
    if kind == "Box":
        low, high = _bounds(space, limit)
        whole = np.issubdtype(space.dtype, np.integer)

        def scaled(action: Array) -> Array:
            share = action / (LEVELS - 1) if levels else (action + 1) / 2
            values = low + np.reshape(share, low.shape) * (high - low)
            values = np.rint(values) if whole else values
            return np.asarray(np.clip(values, space.low, space.high), space.dtype)

        return ActionSpace.of([LEVELS] * low.size if levels else {"floats": low.size}), scaled
    word, size = space if isinstance(space, tuple) and len(space) == 2 else ("discrete", space)
    word = str(word).lower()
    if word in ("continuous", "real", "box"):
        return ActionSpace(floats=int(np.prod(size))), as_array
    several = isinstance(size, list | tuple | np.ndarray) and "discrete" in word
    # rlgym-ppo takes a whole number for a count of choices, whatever the word.
    if several or ("multi" not in word and np.issubdtype(type(size), np.integer)):
        return ActionSpace.of(size), as_array
    raise ValueError(f"its action space is {space!r:.80}. {HINT}")


def _bounds(box: Any, limit: float | None) -> tuple[Array, Array]:
    low, high = box.low.astype(float), box.high.astype(float)
    if limit is not None:
        low, high = np.where(low < -UNBOUNDED, -limit, low), np.where(high > UNBOUNDED, limit, high)
    if np.maximum(abs(low), abs(high)).max() > UNBOUNDED or (low > high).any():
        raise ValueError(
            f"its action space, {box!r:.80}, has no bounds, and a policy needs to know the range "
            "in which to act. Give the Box a finite low and high that cover the useful actions. "
            f"For actions from -1 to 1, you can set game.actions = {{ floats = {low.size} }}"
        )
    return low, high


def _read_several(spaces: Any, levels: bool) -> tuple[ActionSpace, Convert]:
    has_names = isinstance(spaces, Mapping)
    parts = read_alike(list(spaces.values() if has_names else spaces), levels)
    ends = np.cumsum([math.prod(own.shape) for own, _ in parts])[:-1]

    def convert(action: Array) -> Any:
        pieces = zip(parts, np.split(np.atleast_1d(action), ends), strict=True)
        values = tuple(give(piece.reshape(own.shape)) for (own, give), piece in pieces)
        return dict(zip(spaces, values, strict=True)) if has_names else values

    choices = tuple(count for own, _ in parts for count in own.choices)
    return ActionSpace(choices=choices, floats=sum(own.floats for own, _ in parts)), convert


def read_alike(spaces: Sequence[Any], levels: bool = False) -> list[tuple[ActionSpace, Convert]]:
    """Several spaces, all as floats or all as choices."""
    levels = levels or any(read_actions(space)[0].choices for space in spaces)
    return [read_actions(space, levels) for space in spaces]


def as_array(action: Array) -> Array:
    """As RLGym's parsers take it."""
    return np.array(action, np.float32 if action.dtype.kind == "f" else np.int64, ndmin=1)


def read_observation(observation: Any, space: Any) -> dict[str, Array]:
    """Named arrays. A Discrete becomes one-hot, and only an image's bytes stay bytes."""
    if isinstance(observation, tuple) and not all(map(np.isscalar, observation)):
        observation, space = dict(enumerate(observation)), None
    if isinstance(observation, Mapping):
        spaces = getattr(space, "spaces", {})
        parts = {
            key: read_observation(read_mask(part) if key == MASK else part, spaces.get(key))
            for key, part in observation.items()
        }
        return named(
            {
                key if name == PLAIN else f"{key}.{name}": array
                for key, inner in parts.items()
                for name, array in inner.items()
            }
        )
    if type(space).__name__ == "Discrete":
        return {PLAIN: (np.arange(space.n) + space.start == observation).astype(np.float32)}
    if getattr(observation, "dtype", None) != np.uint8:
        return named(observation)
    if np.max(getattr(space, "high", 0)) != 255:
        return named(observation.astype(np.float32))
    return named(observation if observation.ndim >= 3 else observation / 255)


def read_mask(mask: Any) -> Array:
    """Gymnasium has an array for each axis of choices."""
    if isinstance(mask, Mapping):
        mask = tuple(mask.values())
    if isinstance(mask, tuple):
        return np.concatenate([read_mask(axis) for axis in mask])
    return np.ravel(mask).astype(np.float32)
