"""The kickoff."""

import numpy as np

from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude

# Blue's five places: x, y and yaw. Orange takes the same ones, turned half a circle.
PLACES = np.array(
    [
        [-2048, -2560, 0.25 * np.pi],
        [2048, -2560, 0.75 * np.pi],
        [-256, -3840, 0.5 * np.pi],
        [256, -3840, 0.5 * np.pi],
        [0, -4608, 0.5 * np.pi],
    ]
)


def kickoff(state: State, rng: np.random.Generator) -> None:
    """The ball on the centre spot, and the teams in mirrored kickoff places."""
    blue = np.count_nonzero(state.teams == 0)
    rank_in_team = np.arange(len(state.teams)) - blue * state.teams
    shuffled = rng.random((len(state), len(PLACES))).argsort(axis=1)
    places = PLACES[shuffled[:, rank_in_team]]
    state.cars.position[..., :2] = places[..., :2] * state.attack[:, None]
    state.cars.axes[:] = attitude(places[..., 2] - np.pi * state.teams)
    state.cars.boost = 33.3
