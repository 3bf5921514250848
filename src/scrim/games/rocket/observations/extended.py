"""What the extended `relative` observation adds: things that a network is slow to work out."""

import numpy as np

from scrim.games.rocket import field
from scrim.games.rocket.field import PAD_KINDS, PAD_PLACES
from scrim.games.rocket.observations.extras import (
    LENGTH,
    LOCAL,
    LONGEST,
    ON_FIELD,
    pad_squares,
)
from scrim.games.rocket.observations.seats import (
    IN_CAR_FRAME,
    IN_TEAM_FRAME,
    NUMBER,
    Entry,
    Seats,
    length,
)
from scrim.games.rocket.prediction import ball_path, seconds_to_land

AHEAD = np.array([0.4, 0.9, 1.8], np.float32)  # seconds
OWN_GOAL = (field.ORANGE_GOAL * np.array([1, -1, 1], np.float32))[:, None, None]
MIRROR_SIGNS = [*LOCAL * 3, *ON_FIELD * 3, 1, *LOCAL * 3, *[1] * 9]


def extension(seats: Seats) -> list[Entry]:
    """37 numbers."""
    return [*_ball_prediction(seats), *_pads(seats), *_bearings(seats), _timers(seats)]


def _ball_prediction(seats: Seats) -> list[Entry]:
    """Where the ball will be, from the car's seat and on the field, and the time until it lands."""
    ball = seats.state.ball
    path = ball_path(ball, AHEAD).transpose(1, 2, 0)[:, :, None]  # (times, 3, 1, matches)
    return [
        ((path - seats.position).reshape(9, *seats.ball_distance.shape), IN_CAR_FRAME, LENGTH),
        (path.reshape(9, 1, -1), IN_TEAM_FRAME, LENGTH),
        (seconds_to_land(ball), NUMBER, 2),
    ]


def _pads(seats: Seats) -> list[Entry]:
    """The nearest large and small pad from the car's seat."""
    squares = pad_squares(seats.state)
    nearest = [kind[squares.take(kind, axis=-1).argmin(axis=-1).T] for kind in PAD_KINDS]
    return [(PAD_PLACES.T.take(pad, 1) - seats.position, IN_CAR_FRAME, LENGTH) for pad in nearest]


def _bearings(seats: Seats) -> list[Entry]:
    """The car's own goal from its seat, and its speed. Then the race to the ball: its speed toward
    it, and the distance and that speed for the opponent who is nearest to it."""
    closing = np.add.reduce(seats.toward_ball * seats.velocity)
    race = np.array([np.maximum(seats.ball_distance, 1), closing])
    blue, count = seats.teams.count(0), len(seats.teams)
    if blue in (0, count):
        rivals = np.zeros_like(race)
    elif count == 2:
        rivals = race[:, ::-1]
    else:
        first = np.array([blue + race[0, blue:].argmin(axis=0), race[0, :blue].argmin(axis=0)])
        rivals = seats.of_cars(race, first[seats.state.teams])
    return [
        (OWN_GOAL * seats.team_frame - seats.position, IN_CAR_FRAME, 2 * LENGTH),
        (length(seats.velocity), NUMBER, LENGTH),
        (closing, NUMBER, LENGTH),
        (rivals, NUMBER, LENGTH),
    ]


def _timers(seats: Seats) -> Entry:
    cars = seats.cars
    timers = [cars.jump_time, cars.time_since_jump, cars.flip_time, cars.boost_time, cars.handbrake]
    return np.minimum([timer.T for timer in timers], LONGEST), NUMBER, 1
