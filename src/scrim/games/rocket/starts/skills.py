"""Starts that set one car up for a skill. It is any car; the others are anywhere on the floor."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.starts.scattered import FLOOR, place_cars
from scrim.games.rocket.state import Ball, Cars, State
from scrim.games.rocket.vectors import attitude, unit

Rng: TypeAlias = np.random.Generator
Start: TypeAlias = Callable[..., None]
Range: TypeAlias = tuple[float, float]


def solo(set_up: Start) -> Start:
    """Makes a start of a function that places the ball and one car, which attacks +y."""

    @wraps(set_up)
    def start(state: State, rng: Rng, **options: Any) -> None:
        count, rows = len(state), np.arange(len(state))
        alone, hero = State.blank(count, np.array([0])), rng.integers(len(state.teams), size=count)
        set_up(alone.ball, Cars(alone.cars.data[:, 0]), rng, **options)
        frame = state.team_frame[hero]
        alone.cars.vectors[:] *= frame[:, None, None]
        state.data[:, :9] = alone.data[:, :9] * np.tile(frame, 3)
        spot = alone.cars.position[:, 0]
        place_cars(state, rng, lambda balls: rng.uniform(-FLOOR, FLOOR, (len(balls), 2)), spot)
        state.cars.data[rows, hero] = alone.cars.data[:, 0]

    return start


def drive_at(car: Cars, target: Floats, speed: Floats, turn: Floats | float = 0.0) -> None:
    """Level, and moving along its nose, which points `turn` radians off the target."""
    x, y = (target - car.position)[:, :2].T
    car.axes[:] = attitude(np.arctan2(y, x) + turn)
    car.velocity = car.forward * speed[:, None]


def _within(rng: Rng, like: Ball, low: Any, high: Any) -> Floats:
    return rng.uniform(low, high, (len(like.data), *np.shape(low)))


def _either_side(rng: Rng, like: Ball) -> Floats:
    """(matches, 3): multiplying by it mirrors left and right in half of them."""
    count = len(like.data)
    return np.stack([rng.choice([-1, 1], count), *np.ones((2, count))], axis=1)


@solo
def shot(ball: Ball, car: Cars, rng: Rng) -> None:
    """A slow ball in the other half, and a car lined up behind it."""
    ball.position = _within(rng, ball, [-2200, 1000, field.BALL_REST_Z], [2200, 3800, 200])
    ball.velocity = _within(rng, ball, [-400, -400, 0], [400, 400, 300])
    back = unit((ball.position - field.ORANGE_GOAL) * [1, 1, 0])
    spots = ball.position + back * _within(rng, ball, [600], [1600])
    car.position[:, :2] = np.clip(spots[:, :2], -FLOOR, FLOOR)
    drive_at(car, ball.position, _within(rng, ball, 0, 1400), _within(rng, ball, -0.5, 0.5))
    car.boost = _within(rng, ball, 20, 100)


@solo
def goalie(ball: Ball, car: Cars, rng: Rng) -> None:
    """A car in its goal, and a ball that will cross the line in 1.2 to 2 seconds."""
    ball.position = _within(rng, ball, [-2000, -2800, 150], [2000, -1500, 600])
    target = _within(rng, ball, [-650, -field.BACK_WALL_Y, 120], [650, -field.BACK_WALL_Y, 480])
    seconds = _within(rng, ball, [1.2], [2.0])
    ball.velocity = (target - ball.position) / seconds + seconds * [0, 0, field.GRAVITY / 2]
    car.position[:, :2] = _within(rng, ball, [-650, -5100], [650, -4800])
    drive_at(car, ball.position, _within(rng, ball, 0, 200), _within(rng, ball, -1, 1))
    car.boost = _within(rng, ball, 20, 100)


@solo
def wall(ball: Ball, car: Cars, rng: Rng) -> None:
    """A ball rolling fast toward a side wall, and a car following it."""
    side, rest = _either_side(rng, ball), field.BALL_REST_Z
    ball.position = side * _within(rng, ball, [2400, -2500, rest], [3200, 1500, rest])
    ball.velocity = side * _within(rng, ball, [1200, 0, 0], [1900, 700, 0])
    car.position[:, :2] = (ball.position - unit(ball.velocity) * _within(rng, ball, [500], [900]))[
        :, :2
    ]
    drive_at(car, ball.position, _within(rng, ball, 1000, 1700))
    car.boost = _within(rng, ball, 50, 100)


@solo
def aerial(
    ball: Ball,
    car: Cars,
    rng: Rng,
    height: Range = (600, 1400),
    rise: Range = (200, 650),
    distance: Range = (1000, 2200),
) -> None:
    """A high ball that is still rising, and a car with boost driving toward it."""
    (low, high), (slow, fast), (near, far) = height, rise, distance
    ball.position = _within(rng, ball, [-2500, -1500, low], [2500, 3000, high])
    ball.velocity = _within(rng, ball, [-250, -250, slow], [250, 250, fast])
    car.position[:, :2] = ball.position[:, :2] + _within(rng, ball, [-800, -far], [800, -near])
    drive_at(car, ball.position, _within(rng, ball, 400, 1200), _within(rng, ball, -0.2, 0.2))
    car.boost = _within(rng, ball, 60, 100)


@solo
def dribble(ball: Ball, car: Cars, rng: Rng) -> None:
    """A car driving toward the other goal, with the ball settling on its roof."""
    car.position[:, :2] = _within(rng, ball, [-2500, -3000], [2500, 1500])
    drive_at(car, field.ORANGE_GOAL, _within(rng, ball, 500, 1100), _within(rng, ball, -0.4, 0.4))
    on_roof = _within(rng, ball, [5, -10, 135], [30, 10, 150])
    ball.position = car.position + (on_roof[:, None] @ car.axes)[:, 0]
    ball.velocity = car.velocity
    car.boost = _within(rng, ball, 30, 100)


@solo
def pinch(ball: Ball, car: Cars, rng: Rng) -> None:
    """A ball rising slowly up a side wall, and a car driving at it from an angle."""
    side, x = _either_side(rng, ball), field.SIDE_WALL_X - field.BALL_REST_Z
    ball.position = side * _within(rng, ball, [x, -1500, 270], [x, 2000, 330])
    ball.velocity = _within(rng, ball, [0, 0, 250], [0, 200, 400])
    back = attitude(_within(rng, ball, 0.5, 1.0))[:, 0] * _within(rng, ball, [1300], [1900])
    car.position[:, :2] = (ball.position - side * back)[:, :2]
    drive_at(car, ball.position, _within(rng, ball, 900, 1400), _within(rng, ball, -0.2, 0.2))
    car.boost = _within(rng, ball, 50, 100)
