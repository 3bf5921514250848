"""What the extended `relative` observation adds: things that a network is slow to work out."""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.observations.extras import (
    LENGTH,
    LOCAL,
    ON_FIELD,
    PAD_KINDS,
    PAD_PLACES,
    from_the_seat,
    pad_squares,
    timers,
)
from scrim.games.rocket.prediction import ball_path, seconds_to_land
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import dot, norm

AHEAD = np.array([0.4, 0.9, 1.8], np.float32)  # seconds
OWN_GOAL = field.ORANGE_GOAL * np.array([1, -1, 1], np.float32)
MIRROR_SIGNS = [*LOCAL * 3, *ON_FIELD * 3, 1, *LOCAL * 3, *[1] * 9]


def extension(state: State) -> Floats:
    """(matches, cars, 37)"""
    return np.concatenate([part(state) for part in (ball_prediction, pads, bearings, timers)], -1)


def ball_prediction(state: State) -> Floats:
    """Where the ball will be, from the car's seat and on the field, and the time until it lands."""
    path, lead = ball_path(state.ball, AHEAD)[:, None], state.cars.boost.shape
    result = np.empty((*lead, 19), np.float32)
    result[..., :9] = from_the_seat(state, path).reshape(*lead, 9)
    result[..., 9:18] = (path * (state.team_frame[:, None] / LENGTH)).reshape(*lead, 9)
    result[..., 18] = seconds_to_land(state.ball)[:, None] / 2
    return result


def pads(state: State) -> Floats:
    """The nearest large and small pad from the car's seat."""
    squares = pad_squares(state)
    nearest = np.stack([kind[squares[..., kind].argmin(axis=-1)] for kind in PAD_KINDS], axis=-1)
    return from_the_seat(state, PAD_PLACES[nearest]).reshape(*squares.shape[:2], 6)


def bearings(state: State) -> Floats:
    """The car's own goal from its seat, and its speed. Then the race to the ball: its speed toward
    it, and the distance and that speed for the opponent who is nearest to it."""
    cars, to_ball = state.cars, state.to_ball
    result = np.zeros((*cars.boost.shape, 7), np.float32)
    result[..., :3] = from_the_seat(state, (OWN_GOAL * state.team_frame)[:, None])[:, :, 0] / 2
    distance = np.maximum(norm(to_ball), 1)
    closing = dot(to_ball, cars.velocity) / distance / LENGTH
    result[..., 3], result[..., 4] = norm(cars.velocity) / LENGTH, closing
    if state.teams[0] != state.teams[-1]:
        opposed = state.teams[:, None] != state.teams
        rival = np.where(opposed, distance[:, None], np.inf).argmin(axis=-1)
        match = np.arange(len(state))[:, None]
        result[..., 5], result[..., 6] = distance[match, rival] / LENGTH, closing[match, rival]
    return result
