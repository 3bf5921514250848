"""Rewards for ways of carrying and striking the ball."""

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.rocket.field import BALL_RADIUS, CAR_MAX_SPEED, TICKS_PER_SECOND
from scrim.games.rocket.flight import nearest_surface
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import dot, norm

# From the car's centre to that of a ball on its roof.
LOWEST, HIGHEST, WIDEST = 100, 200, 130
SETTLED_SPEED = 400  # of the ball, relative to the car
BOUNCE_TICKS = 60  # a carried ball may be off the roof for this long
SECOND_TOUCH_TICKS = 12  # contacts that are closer than this are one touch
PLAIN_HIT = 1.5  # the most that one gives the ball, times the speed at which the two close


def dribble(state: State) -> PerCar:
    """1 for a step of driving with the ball on the roof."""
    return _dribbling(state).astype(np.float32)


class Flick:
    """The speed that a flip gives the ball within `seconds` of a dribble, ÷ top car speed."""

    def __init__(self, seconds: float = 1.0) -> None:
        self._ticks = seconds * TICKS_PER_SECOND
        self._until: PerCar = np.zeros((), np.float32)  # the tick at which the chance has passed

    def reset(self, state: State, which: Flags) -> None:
        self._until = np.where(which[:, None], 0, self._until)

    def __call__(self, state: State) -> PerCar:
        tick = state.tick[:, None]
        flicked = state.touched & state.cars.is_flipping & (tick <= self._until)
        self._until = np.where(_dribbling(state), tick + self._ticks, self._until)
        if not flicked.any():
            return flicked.astype(np.float32)
        gain = norm(state.ball.velocity) - norm(state.previous.ball.velocity)
        return np.asarray(flicked * np.maximum(gain / CAR_MAX_SPEED, 0)[:, None])


class AirDribble:
    """1 for a step of flying beside a high ball, from the second touch of it on."""

    def __init__(self, min_height: float = 300, distance: float = 300) -> None:
        self._min_height, self._distance = min_height, distance
        self._first: PerCar = np.full((), np.inf, np.float32)  # the tick of the first touch

    def reset(self, state: State, which: Flags) -> None:
        self._first = np.where(which[:, None], np.inf, self._first)

    def __call__(self, state: State) -> PerCar:
        cars = state.cars
        beside = (cars.on_ground == 0) & ~cars.demolished & (norm(state.to_ball) < self._distance)
        beside &= state.ball.position[:, 2:] >= self._min_height
        first = np.minimum(self._first, np.where(state.touched, cars.touch_tick, np.inf))
        self._first = np.where(beside, first, np.inf)
        return (cars.touch_tick >= self._first + SECOND_TOUCH_TICKS).astype(np.float32)


def pinch(state: State, min_gain: float = 200) -> PerCar:
    """For squeezing the ball against the arena or another car: how much faster it leaves than it
    could from a plain hit, ÷ top car speed."""
    result = np.zeros(state.touched.shape, np.float32)
    if not len(hit := np.flatnonzero(state.touched.any(axis=1))):
        return result
    touched, before = state.touched[hit], state.previous
    # A plain hit, from any direction, leaves the ball's velocity within a sphere.
    incoming = before.ball.velocity[hit, None]
    radius = (before.cars.velocity[hit] - incoming) * (PLAIN_HIT / 2)
    plain = ((norm(incoming + radius) + norm(radius)) * touched).max(axis=1)
    gain = norm(state.ball.velocity[hit]) - plain
    if (fast := gain >= min_gain).any():
        hit, touched, gain = hit[fast], touched[fast], gain[fast]
        squeezed = _pinned(before, hit) | _pinned(state, hit) | (touched.sum(axis=1) > 1)[:, None]
        result[hit] = (touched & squeezed) * gain[:, None] / CAR_MAX_SPEED
    return result


def _dribbling(state: State) -> Flags:
    cars, to_ball = state.cars, state.to_ball
    above = dot(to_ball, cars.up)
    carrying = (above > LOWEST) & (above < HIGHEST) & (dot(to_ball, to_ball) - above**2 < WIDEST**2)
    if carrying.any():
        carrying &= (cars.on_ground > 0) & (cars.touch_tick > 0)
        carrying &= state.tick[:, None] - cars.touch_tick <= BOUNCE_TICKS
        carrying &= norm(state.ball.velocity[:, None] - cars.velocity) < SETTLED_SPEED
    return np.asarray(carrying)


def _pinned(state: State, matches: Ints) -> Flags:
    """(matches, cars): the ball is at a surface, and the car is on its far side."""
    distance, away = nearest_surface(state.ball.position[matches].T)
    beyond = dot(state.to_ball[matches], away.T[:, None]) < 0
    return np.asarray(beyond & (distance < 1.5 * BALL_RADIUS)[:, None])
