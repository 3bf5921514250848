"""The field as Necto and Nexto see it: 24 features for each car, the ball and each pad."""

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.state import State

IS_SELF, IS_MATE, IS_OPPONENT, IS_BALL, IS_PAD = range(5)
POSITION, VELOCITY, FORWARD, UP, SPIN = (slice(at, at + 3) for at in range(5, 20, 3))
BOOST, AVAILABLE, ON_GROUND, HAS_FLIP = range(20, 24)
X, Y = slice(5, 20, 3), slice(6, 20, 3)  # of all five vectors
FEATURES = 24
LENGTH = 2300


def necto_inputs(state: State, seats: Ints) -> tuple[Floats, Floats]:
    """The (seats, 32) queries, and (seats, entities, 24) relative to each car's own motion."""
    queries, entities = _inputs(state, seats, demolished=0.3, small_pad=0.4)
    for vector in (POSITION, VELOCITY):
        entities[..., vector] -= queries[:, None, vector]
    return queries, entities


def nexto_inputs(state: State, seats: Ints) -> tuple[Floats, Floats]:
    """The same shapes, centred on each car and turned so that it heads along +y."""
    queries, entities = _inputs(state, seats, demolished=1, small_pad=1)
    entities[..., POSITION] -= queries[:, None, POSITION]
    heading = np.arctan2(*queries[:, FORWARD].T[:2])[:, None, None]
    cos, sin, x, y = np.cos(heading), np.sin(heading), entities[..., X], entities[..., Y]
    entities[..., X], entities[..., Y] = x * cos - y * sin, x * sin + y * cos
    return queries, entities


def _inputs(
    state: State, seats: Ints, demolished: float, small_pad: float
) -> tuple[Floats, Floats]:
    match, me = np.divmod(seats, len(state.teams))
    state, count, row = state.take(match), len(state.teams), np.arange(len(seats))
    entities = np.zeros((len(seats), count + 1 + len(field.LARGE_PADS), FEATURES), np.float32)
    cars, ball, pads = entities[:, :count], entities[:, count], entities[:, count + 1 :]

    for rows, body in ((cars, state.cars), (ball, state.ball)):
        rows[..., POSITION] = body.position / LENGTH
        rows[..., VELOCITY] = body.velocity / LENGTH
        rows[..., SPIN] = body.spin / field.CAR_MAX_SPIN
    ball[:, IS_BALL] = 1

    cars[row, me, IS_SELF] = 1
    cars[..., IS_MATE] = state.teams == state.teams[me, None]
    cars[..., IS_OPPONENT] = 1 - cars[..., IS_MATE]
    cars[..., FORWARD], cars[..., UP] = state.cars.forward, state.cars.up
    cars[..., BOOST] = state.cars.boost / 100
    cars[..., AVAILABLE] = state.cars.demolished * demolished
    cars[..., ON_GROUND], cars[..., HAS_FLIP] = state.cars.on_ground, state.cars.has_flip

    pads[..., IS_PAD] = 1
    pads[..., POSITION] = field.PAD_POSITIONS / LENGTH
    pads[..., BOOST] = np.where(field.LARGE_PADS, 1, 0.12)
    pads[..., AVAILABLE] = (state.pads == 0) * np.where(field.LARGE_PADS, 1, small_pad)

    turn = np.ones((len(seats), 1, FEATURES), np.float32)
    turn[..., X] = turn[..., Y] = state.attack[me, None, None]
    entities *= turn
    return np.concatenate([cars[row, me], state.cars.controls[row, me]], axis=1), entities
