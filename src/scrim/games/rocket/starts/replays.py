"""The rows of `rlgym-tools`' `ReplayMutator.make_file`, read many at a time.

A row has the scoreboard and the number of players, ten numbers a player, and then the game state.
"""

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket.state import State

PLAYERS, HEADER, EACH_PLAYER = 9, 10, 10
BALL, PADS, CARS, CAR_WIDTH = 5, 23, 57, 46  # within the game state
# Within a car, whose first number is its id.
TEAM, WHEELS, FLIP_TORQUE, MOTION, ROTATION = 1, slice(6, 10), slice(22, 25), slice(28, 37), 37
COLUMNS = {
    "respawn_time": 5,
    "boost": 11,
    "boost_time": 12,
    "handbrake": 13,
    "has_jumped": 14,
    "holding_jump": 15,
    "is_jumping": 16,
    "jump_time": 17,
    "has_flipped": 18,
    "has_double_jumped": 19,
    "time_since_jump": 20,
    "flip_time": 21,
}


def rows_with(frames: Floats, teams: Ints) -> Ints:
    """The frames that have these teams, and the ball in play."""
    if frames.ndim != 2 or frames.shape[1] < HEADER + CARS + EACH_PLAYER + CAR_WIDTH:
        raise ValueError(f"its shape is {frames.shape}, which is not that of replay frames")
    start = HEADER + EACH_PLAYER * len(teams)
    if frames.shape[1] < start + CARS + CAR_WIDTH * len(teams):
        return np.zeros(0, np.int64)
    orange = frames[:, start + CARS + TEAM + CAR_WIDTH * np.arange(len(teams))].sum(axis=1)
    in_play = frames[:, start + 1] == 0
    return np.flatnonzero((frames[:, PLAYERS] == len(teams)) & (orange == teams.sum()) & in_play)


def read_frames(frames: Floats, state: State) -> None:
    count = len(state.teams)
    theirs = np.nan_to_num(frames[:, HEADER + EACH_PLAYER * count :])
    cars = theirs[:, CARS : CARS + CAR_WIDTH * count].reshape(len(frames), count, CAR_WIDTH)
    cars = np.take_along_axis(cars, cars[..., TEAM, None].argsort(axis=1, kind="stable"), axis=1)
    state.data[:, :9], state.pads = theirs[:, BALL : BALL + 9], theirs[:, PADS:CARS]
    state.cars.data[..., :9] = cars[..., MOTION]
    state.cars.axes[:] = cars[..., ROTATION:].reshape(len(frames), count, 3, 3).swapaxes(-1, -2)
    state.cars.on_ground = cars[..., WHEELS].sum(axis=-1) >= 3
    state.cars.flip_torque = cars[..., FLIP_TORQUE]
    for name, column in COLUMNS.items():
        setattr(state.cars, name, cars[..., column])
