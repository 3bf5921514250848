"""Rewards for how a car moves."""

import numpy as np

from scrim.arrays import Flags
from scrim.games.rocket.field import CAR_MAX_SPEED, TICKS_PER_SECOND
from scrim.games.rocket.rewards.ball import speed_toward_ball
from scrim.games.rocket.snapshot import car_speed
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import dot, norm, unit

FLIP_TICKS = 78
FLOOR_Z = 100  # a landing above this is on a wall


def air(state: State) -> PerCar:
    """1 for a step off the ground."""
    return np.asarray((state.cars.on_ground == 0) & ~state.cars.demolished, np.float32)


def flip_reset(state: State) -> PerCar:
    """1 for winning the flip back with the wheels on the ball."""
    regained = state.touched & state.cars.has_flip & ~state.previous.cars.has_flip
    wheels_first = dot(unit(state.to_ball), state.cars.up) < -(0.5**0.5)
    return np.asarray(regained & wheels_first, np.float32)


def wavedash(state: State) -> PerCar:
    """1 for landing in the middle of a flip."""
    flipping = state.cars.is_flipping | state.previous.cars.is_flipping
    return (_landed(state) & flipping).astype(np.float32)


def floor_dash(state: State) -> PerCar:
    """For landing on the floor t ticks into a flip: (79 − t) / 40 × the speed toward the ball."""
    return np.where(state.cars.position[..., 2] <= FLOOR_Z, _dash(state), 0)


def wall_dash(state: State) -> PerCar:
    """The same as floor_dash, for landing on a wall."""
    return np.where(state.cars.position[..., 2] > FLOOR_Z, _dash(state), 0)


def jump_at_top_speed(state: State) -> PerCar:
    """1 for leaving the ground by a jump when no more speed is to be had."""
    jumped = state.cars.has_jumped > state.previous.cars.has_jumped
    fast = norm(state.previous.cars.velocity) >= CAR_MAX_SPEED - 10
    return (jumped & fast).astype(np.float32)


def speed(state: State) -> PerCar:
    """The car's speed, as a share of top speed."""
    return car_speed(state) / CAR_MAX_SPEED


def slow(state: State, speed: float = 200) -> PerCar:
    """1 for a step below `speed`."""
    return (car_speed(state) < speed).astype(np.float32)


def _landed(state: State) -> Flags:
    return state.cars.on_ground > state.previous.cars.on_ground


def _dash(state: State) -> PerCar:
    before = state.previous
    ticks = before.cars.flip_time * TICKS_PER_SECOND + (state.tick - before.tick)[:, None]
    dashed = _landed(state) & (before.cars.has_flipped > 0) & (ticks < FLIP_TICKS)
    return np.where(dashed, (79 - ticks) / 40 * np.maximum(speed_toward_ball(state), 0.025), 0)
