"""Observations, from the game states that a thin link carries in their place."""

from typing import Any

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.games.protocol import Game, StateGame

CHUNK = 1024  # states at a time, so that the work stays in the cache


def rebuild_observations(
    game: Game[Any], mode: str, states: Floats, last_states: Floats, valid: Flags, bootstrap: Flags
) -> dict[str, Array]:
    """A segment's `observations` and `last_observations`."""
    bootstrap = bootstrap.reshape(-1, len(game.teams(mode)))
    return {
        "observations": _observe(game, mode, states.reshape(len(bootstrap), -1), valid),
        "last_observations": _observe(game, mode, last_states, bootstrap[bootstrap.any(axis=1)]),
    }


def _observe(game: Game[Any], mode: str, states: Floats, seats: Flags) -> Array:
    assert isinstance(game, StateGame)
    parts: list[Array] = [np.zeros((0, game.observation_space.size), game.observation_space.dtype)]
    parts += [
        game.observe_states(mode, states[at : at + CHUNK]) for at in range(0, len(states), CHUNK)
    ]
    observations = np.concatenate(parts)
    return observations if seats.all() else observations[seats.ravel()]
