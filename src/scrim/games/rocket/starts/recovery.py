"""Awkward starts, from which a car must get to the ball fast. Seven in ten have no boost."""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.starts.scattered import FLOOR
from scrim.games.rocket.starts.skills import Rng, drive_at, solo
from scrim.games.rocket.state import Ball, Cars
from scrim.games.rocket.vectors import attitude, norm

NO_BOOST = 0.7


def _place(ball: Ball, car: Cars, rng: Rng, near: float, far: float) -> Floats:
    """Puts the ball `near` to `far` from the car, on the floor. Gives a uniform draw a match."""
    count = len(ball.data)
    car.position[:, :2] = rng.uniform(-FLOOR, FLOOR, (count, 2))
    _place_ball(ball, car, rng, near, far)
    return rng.random(count)


def _place_ball(ball: Ball, car: Cars, rng: Rng, near: float, far: float) -> None:
    count = len(ball.data)
    car.boost = np.where(rng.random(count) < NO_BOOST, 0, rng.uniform(0, 100, count))
    waiting = np.arange(count)
    while len(waiting):
        ball.position[waiting, :2] = rng.uniform(-FLOOR, FLOOR, (len(waiting), 2))
        gaps = norm((ball.position[waiting] - car.position[waiting]) * [1, 1, 0])
        waiting = waiting[(gaps < near) | (gaps > far)]


def _lift(car: Cars, height: Floats) -> None:
    car.position[:, 2] = height
    car.on_ground = 0


@solo
def half_flip(ball: Ball, car: Cars, rng: Rng) -> None:
    """On the ground, facing away from the ball."""
    share = _place(ball, car, rng, 1000, 3500)
    drive_at(car, ball.position, 800 * share - 500, np.pi + rng.uniform(-0.4, 0.4, len(share)))


@solo
def curve_dash(ball: Ball, car: Cars, rng: Rng) -> None:
    """Coming down a side wall toward its curve."""
    count = len(ball.data)
    side = rng.choice([-1, 1], count)
    x = side * (field.SIDE_WALL_X - field.CAR_REST_Z)
    car.position = np.stack([x, rng.uniform(-3000, 3000, count), rng.uniform(500, 1200, count)], 1)
    slant = rng.uniform(-0.6, 0.6, count)
    car.forward = np.stack([np.zeros(count), np.sin(slant), -np.cos(slant)], axis=1)
    car.up = np.outer(-side, [1, 0, 0]).astype(np.float32)
    car.right = np.cross(car.up, car.forward)
    car.velocity = car.forward * rng.uniform(500, 1400, (count, 1))
    _place_ball(ball, car, rng, 1500, 4000)


@solo
def tumbling(ball: Ball, car: Cars, rng: Rng) -> None:
    """In the air with no flip, at any attitude and spin."""
    count = len(share := _place(ball, car, rng, 1000, 3500))
    _lift(car, 200 + 800 * share)
    car.axes[:] = attitude(*rng.uniform(-np.pi, np.pi, (3, count)))
    car.velocity, car.spin = rng.uniform(-700, 700, (count, 3)), rng.uniform(-3, 3, (count, 3))
    car.has_jumped = car.has_double_jumped = 1


@solo
def chain_dash(ball: Ball, car: Cars, rng: Rng) -> None:
    """Just above the ground and moving, with the ball 3,000 to 5,000 ahead."""
    count = len(share := _place(ball, car, rng, 3000, 5000))
    drive_at(car, ball.position, 500 + 900 * share, rng.uniform(-0.3, 0.3, count))
    _lift(car, rng.uniform(35, 70, count))


@solo
def wavedash(ball: Ball, car: Cars, rng: Rng) -> None:
    """Falling from a small height, with the flip in hand."""
    count = len(share := _place(ball, car, rng, 1500, 4000))
    drive_at(car, ball.position, 800 * share, rng.uniform(-0.8, 0.8, count))
    _lift(car, rng.uniform(80, 250, count))
    car.velocity[:, 2] = rng.uniform(-250, 0, count)


@solo
def anywhere(ball: Ball, car: Cars, rng: Rng) -> None:
    """The car and the ball anywhere on the floor, and the car heading anywhere."""
    share = _place(ball, car, rng, 400, np.inf)
    drive_at(car, ball.position, 1400 * share, rng.uniform(-np.pi, np.pi, len(share)))
