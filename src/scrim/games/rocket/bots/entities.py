"""The field as Necto and Nexto see it: 24 features for each car, the ball and each pad."""

from functools import cache

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.state import TEAM_FRAMES, State

IS_SELF, IS_MATE, IS_OPPONENT, IS_BALL, IS_PAD = range(5)
POSITION, VELOCITY, FORWARD, UP, SPIN = (slice(at, at + 3) for at in range(5, 20, 3))
BOOST, AVAILABLE, ON_GROUND, HAS_FLIP = range(20, 24)
X, Y = slice(5, 20, 3), slice(6, 20, 3)  # of all five vectors
FEATURES = 24
QUERY = FEATURES + 8  # the car's own entity, and its controls
LENGTH = 2300


def necto_inputs(state: State, seats: Ints) -> Floats:
    """A row for each seat: its query, and then the entities, relative to the car's own motion."""
    rows, queries, entities = _inputs(state, seats, demolished=0.3, small_pad=0.4)
    for vector in (POSITION, VELOCITY):
        entities[..., vector] -= queries[:, None, vector]
    return rows


def nexto_inputs(state: State, seats: Ints) -> Floats:
    """The same, but centred on each car and turned so that it heads along +y."""
    rows, queries, entities = _inputs(state, seats, demolished=1, small_pad=1)
    heading = np.arctan2(*queries[:, FORWARD].T[:2])[:, None]
    cos, sin = np.cos(heading), np.sin(heading)
    x, y, z = (entities[..., at] - queries[:, at, None] for at in range(5, 8))
    for at, turned in enumerate((x * cos - y * sin, x * sin + y * cos, z), POSITION.start):
        entities[..., at] = turned
    motion = entities[:, : len(state.teams) + 1, VELOCITY.start : SPIN.stop]  # a pad has none
    cos, sin, x, y = cos[..., None], sin[..., None], motion[..., ::3], motion[..., 1::3]
    motion[..., ::3], motion[..., 1::3] = x * cos - y * sin, x * sin + y * cos
    return rows


def _inputs(
    state: State, seats: Ints, demolished: float, small_pad: float
) -> tuple[Floats, Floats, Floats]:
    """The rows, and views of their (seats, 32) queries and their (seats, entities, 24)."""
    match, me = np.divmod(seats, len(state.teams))
    state, count, row = state.take(match), len(state.teams), np.arange(len(seats))
    rows = _blank_rows(count).take(state.teams[me], axis=0)
    queries, entities = rows[:, :QUERY], rows[:, QUERY:].reshape(len(seats), -1, FEATURES)
    cars, ball, pads = entities[:, :count], entities[:, count], entities[:, count + 1 :]

    for own, body in ((cars, state.cars), (ball, state.ball)):
        own[..., POSITION] = body.position / LENGTH
        own[..., VELOCITY] = body.velocity / LENGTH
        own[..., SPIN] = body.spin / field.CAR_MAX_SPIN
    cars[row, me, IS_SELF] = 1
    cars[..., IS_MATE] = state.teams == state.teams[me, None]
    cars[..., IS_OPPONENT] = 1 - cars[..., IS_MATE]
    cars[..., FORWARD], cars[..., UP] = state.cars.forward, state.cars.up
    cars[..., BOOST] = state.cars.boost / 100
    cars[..., AVAILABLE] = state.cars.demolished * demolished
    cars[..., ON_GROUND], cars[..., HAS_FLIP] = state.cars.on_ground, state.cars.has_flip
    pads[..., AVAILABLE] = (state.pads == 0) * np.where(field.LARGE_PADS, 1, small_pad)

    for axis in (X, Y):
        entities[:, : count + 1, axis] *= state.attack[me, None, None]
    queries[:, :FEATURES], queries[:, FEATURES:] = cars[row, me], state.cars.controls[row, me]
    return rows, queries, entities


@cache
def _blank_rows(cars: int) -> Floats:
    """Blue's row and orange's, with all that never changes."""
    entities = np.zeros((2, cars + 1 + len(field.LARGE_PADS), FEATURES), np.float32)
    entities[:, cars, IS_BALL] = 1
    pads = entities[:, cars + 1 :]
    pads[..., IS_PAD] = 1
    pads[..., POSITION] = field.PAD_POSITIONS / LENGTH * TEAM_FRAMES[:, None]
    pads[..., BOOST] = np.where(field.LARGE_PADS, 1, 0.12)
    return np.pad(entities.reshape(2, -1), [(0, 0), (QUERY, 0)])
