"""Other libraries' spaces, in Scrim's terms."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.games.spaces import PLAIN, ActionSpace, named

HINT = "Say what it takes with game.actions: 90, [3, 3, 2] or { floats = 8 }."


def read_actions(space: Any) -> tuple[ActionSpace, Callable[[Array], Any]]:
    """The actions of a Gymnasium or RLGym space, and how to hand one to the environment."""
    kind = type(space).__name__
    if kind == "Discrete":
        return ActionSpace.of(space.n), lambda action: int(action + space.start)
    if kind == "MultiDiscrete":
        return ActionSpace.of(space.nvec), lambda action: (
            action.reshape(space.shape) + getattr(space, "start", 0)
        ).astype(space.dtype)
    if kind == "MultiBinary":
        choices = np.full(space.shape, 2)
        return ActionSpace.of(choices), lambda action: action.reshape(space.shape).astype(
            space.dtype
        )
    if kind == "Box":
        bounded = np.isfinite(space.low) & np.isfinite(space.high)
        low, high = np.where(bounded, space.low, -1), np.where(bounded, space.high, 1)
        return ActionSpace(floats=low.size), lambda action: np.clip(
            low + (action.reshape(low.shape) + 1) / 2 * (high - low), space.low, space.high
        ).astype(space.dtype)
    word, size = space if isinstance(space, tuple) and len(space) == 2 else ("discrete", space)
    word = str(word).lower()
    if word in ("continuous", "real", "box"):
        return ActionSpace(floats=int(np.prod(size))), as_array
    several = isinstance(size, list | tuple | np.ndarray)
    if "discrete" in word and (several or (word == "discrete" and np.issubdtype(type(size), int))):
        return ActionSpace.of(size), as_array
    raise ValueError(f"its action space is {space!r:.80}. {HINT}")


def as_array(action: Array) -> Array:
    """As RLGym's parsers take it."""
    return np.atleast_1d(action).astype(np.float32 if action.dtype.kind == "f" else np.int64)


def read_observation(observation: Any, space: Any) -> dict[str, Array]:
    """Named arrays. A Discrete becomes one-hot, and only an image's bytes stay bytes."""
    if isinstance(observation, Mapping):
        spaces = getattr(space, "spaces", {})
        parts = {key: read_observation(part, spaces.get(key)) for key, part in observation.items()}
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
