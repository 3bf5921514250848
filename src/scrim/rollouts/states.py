"""Observations, from the game states that a thin link carries in their place."""

from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.games.protocol import Game

CHUNK = 1024  # states at a time, so that the work stays in the cache


def rebuild_observations(
    game: Game[Any], mode: str, states: Floats, last_states: Floats, live: Flags, cut: Flags
) -> dict[str, Array]:
    """A segment's `observations` and `last_observations`."""
    cut = cut.reshape(-1, len(game.teams(mode)))
    return {
        "observations": _observe(game, mode, states.reshape(len(cut), -1), live),
        "last_observations": _observe(game, mode, last_states, cut[cut.any(axis=1)]),
    }


def _observe(game: Game[Any], mode: str, states: Floats, seats: Flags) -> Array:
    parts: list[Array] = [np.zeros((0, game.observation_space.size), game.observation_space.dtype)]
    parts += [
        game.observe_states(mode, states[at : at + CHUNK]) for at in range(0, len(states), CHUNK)
    ]
    observations = np.concatenate(parts)
    return observations if seats.all() else observations[seats.ravel()]
