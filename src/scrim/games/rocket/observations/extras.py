"""What can be added to any observation. Each follows from one state, with no memory."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.actions import MIRRORED
from scrim.games.rocket.field import PAD_KINDS, PAD_PLACES
from scrim.games.rocket.observations.refuelling import REFUELLING_SIGNS, refuelling
from scrim.games.rocket.prediction import ball_path, seconds_to_land
from scrim.games.rocket.state import GAME_SECONDS, Cars, State
from scrim.games.rocket.vectors import norm

LENGTH = 2300.0
LONGEST = 2.0  # seconds; no timer matters past this
AHEAD = np.array([0.25, 0.5, 1, 2], np.float32)  # seconds
_PAD_SQUARES, _PADS_TWICE = (PAD_PLACES**2).sum(axis=1), 2 * PAD_PLACES.T
DRILL_BITS = np.arange(14)
# What each number of a vector is multiplied by when left and right change places.
LOCAL, ON_FIELD = [1, -1, 1], [-1, 1, 1]


def timers(state: State) -> Floats:
    """The jump, air, flip and boost timers in seconds, and the handbrake."""
    cars = state.cars
    values = [cars.jump_time, cars.time_since_jump, cars.flip_time, cars.boost_time, cars.handbrake]
    return np.minimum(np.stack(values, axis=-1), LONGEST)


def scoreboard(state: State) -> Floats:
    """The car's team's lead ÷ 5 (at most ±1), the share of the time left, and overtime."""
    lead = (state.score[:, :1] - state.score[:, 1:]) * state.attack
    clock = state.seconds_left[:, None] / GAME_SECONDS, state.overtime[:, None] > 0
    return np.stack(np.broadcast_arrays(np.clip(lead / 5, -1, 1), *clock), axis=-1)


def ball_prediction(state: State) -> Floats:
    """Where the ball will be from the car's seat, the last of those places on the field, and the
    time until it lands."""
    path, lead = ball_path(state.ball, AHEAD)[:, None], state.cars.boost.shape
    result = np.empty((*lead, 16), np.float32)
    result[..., :12] = from_the_seat(state, path).reshape(*lead, 12)
    result[..., 12:15] = path[:, :, -1] * (state.team_frame / LENGTH)
    result[..., 15] = seconds_to_land(state.ball)[:, None] / 2
    return result


def pads(state: State) -> Floats:
    """The two nearest large pads and the two nearest small ones from the car's seat, and then
    the seconds ÷ 10 until each is back."""
    squares, lead, nearest = pad_squares(state), state.cars.boost.shape, []
    for kind in PAD_KINDS:
        own = squares.take(kind, axis=-1).reshape(-1, len(kind))
        first = own.argmin(axis=1)
        own[np.arange(len(own)), first] = np.inf
        nearest += [kind[first], kind[own.argmin(axis=1)]]
    chosen = np.stack(nearest, axis=1).reshape(*lead, 4)
    waits = state.pads[np.arange(len(state))[:, None, None], chosen] / 10
    places = from_the_seat(state, PAD_PLACES.take(chosen, axis=0))
    return np.concatenate([places.reshape(*lead, 12), waits], axis=-1)


def previous_actions(state: State) -> Floats:
    """The eight controls of the car's last decision."""
    return state.cars.controls


def opponent(state: State) -> Floats:
    """What is hard to see of the nearest opponent: its roof's direction and its spin on the field,
    whether it has a flip and is flipping, and its controls. All are 0 where there is none."""
    cars, opposed = state.cars, state.teams[:, None] != state.teams
    gaps = np.where(opposed, norm(cars.position[:, None] - cars.position[:, :, None]), np.inf)
    other = Cars(cars.data[np.arange(len(state))[:, None], gaps.argmin(axis=-1)])
    vectors = [other.up * state.team_frame, other.spin * (state.team_frame / field.CAR_MAX_SPIN)]
    flags = np.stack([other.has_flip, other.is_flipping], axis=-1)
    return np.asarray(np.concatenate([*vectors, flags, other.controls], axis=-1) * opposed.any())


def drill(state: State) -> Floats:
    """For a critic: whether the car attempts a drill, for how long, and bits that tell which."""
    result = np.zeros((*state.cars.boost.shape, 2 + len(DRILL_BITS)), np.float32)
    matches, _ = trying = (state.cars.drill > 0).nonzero()
    bits = state.cars.drill[trying].astype(np.int64)[:, None] >> DRILL_BITS & 1
    seconds = state.tick[matches] / field.TICKS_PER_SECOND
    result[trying] = np.column_stack([np.full(len(matches), 2), seconds, 2 * bits - 1])
    return result


def from_the_seat(state: State, places: Floats) -> Floats:
    """(matches, cars, places, 3): how far ahead of each car they are, to its right, and above."""
    axes = np.ascontiguousarray(state.cars.axes.swapaxes(-1, -2))
    return np.asarray((places - state.cars.position[:, :, None]) @ axes / LENGTH)


def pad_squares(state: State) -> Floats:
    """(matches, cars, pads): the square of each distance, less a constant for each car. A pad that
    is gone counts as further by the distance that a car covers until it is back."""
    position = state.cars.position
    squares = _PAD_SQUARES - position.reshape(-1, 3) @ _PADS_TWICE
    waits = (state.pads[:, None] * LENGTH) ** 2
    return np.asarray(squares.reshape(*position.shape[:2], -1) + waits)


EXTRAS: dict[str, Callable[[State], Floats]] = {
    extra.__name__: extra
    for extra in (
        *(timers, scoreboard, ball_prediction, pads, refuelling),
        *(previous_actions, opponent, drill),
    )
}
MIRROR_SIGNS = {
    "timers": [1] * 5,
    "scoreboard": [1] * 3,
    "ball_prediction": [*LOCAL * 4, *ON_FIELD, 1],
    "pads": [*LOCAL * 4, 1, 1, 1, 1],
    "previous_actions": [*MIRRORED],
    "opponent": [*ON_FIELD, 1, -1, -1, 1, 1, *MIRRORED],
    "refuelling": REFUELLING_SIGNS,
    "drill": [1] * (2 + len(DRILL_BITS)),
}
