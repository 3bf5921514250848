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
SHIFT, TURN = 60.0, np.radians(4)  # the most that a varied kickoff moves and turns a car


def kickoff(state: State, rng: np.random.Generator) -> None:
    """The ball on the centre spot, and the teams in mirrored kickoff places."""
    blue = np.count_nonzero(state.teams == 0)
    rank_in_team = np.arange(len(state.teams)) - blue * state.teams
    shuffled = rng.random((len(state), len(PLACES))).argsort(axis=1)
    places = PLACES[shuffled[:, rank_in_team]]
    state.cars.position[..., :2] = places[..., :2] * state.attack[:, None]
    state.cars.axes[:] = attitude(places[..., 2] - np.pi * state.teams)
    state.cars.boost = 33.3


def varied_kickoff(state: State, rng: np.random.Generator) -> None:
    """For measuring. Two players that never vary would otherwise play only five games."""
    kickoff(state, rng)
    cars = state.cars
    far, bearing, turn = rng.random((3, *cars.boost.shape))
    shift = SHIFT * np.sqrt(far) * np.exp(2j * np.pi * bearing)  # evenly over a disc
    cars.position[..., :2] += np.stack([shift.real, shift.imag], axis=-1)
    yaw = np.arctan2(cars.forward[..., 1], cars.forward[..., 0])
    cars.axes[:] = attitude(yaw + TURN * (2 * turn - 1))
