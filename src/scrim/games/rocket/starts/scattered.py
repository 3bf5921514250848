"""Starts that put the ball and the cars at random."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude, norm

FLOOR = np.array([3400.0, 4200.0])  # within this x and y the floor is flat, corners included
CLEARANCE = 250.0  # between any two bodies


def random(state: State, rng: np.random.Generator) -> None:
    """The ball and the cars anywhere, moving; a third of the cars are tumbling in the air."""
    shape = state.cars.boost.shape
    _place_ball(state, rng, max_height=1400, max_speed=2000)
    place_cars(state, rng, lambda matches: rng.uniform(-FLOOR, FLOOR, (len(matches), 2)))
    flying = rng.random(shape) < 1 / 3
    count = np.count_nonzero(flying)
    state.cars.position[flying, 2] = rng.uniform(200, 1400, count)
    state.cars.axes[flying] = attitude(*rng.uniform(-np.pi, np.pi, (3, count)))
    state.cars.velocity[flying] = rng.uniform(-800, 800, (count, 3))
    state.cars.spin[flying] = rng.uniform(-3, 3, (count, 3))
    state.cars.on_ground, state.cars.has_jumped = ~flying, flying  # or the flip would never run out
    state.cars.time_since_jump[flying] = rng.uniform(0.1, 2, count)


def near_ball(state: State, rng: np.random.Generator) -> None:
    """A slow, low ball anywhere, with the cars on the ground 400 to 2,500 uu from it."""

    def around_ball(matches: Floats) -> Floats:
        angle = rng.uniform(-np.pi, np.pi, len(matches))
        reach = rng.uniform(400, 2500, (len(matches), 1))
        return np.asarray(matches[:, :2] + attitude(angle)[:, 0, :2] * reach)

    _place_ball(state, rng, max_height=400, max_speed=800)
    place_cars(state, rng, around_ball)


def _place_ball(state: State, rng: np.random.Generator, max_height: int, max_speed: int) -> None:
    count = len(state)
    height = rng.uniform(field.BALL_REST_Z, max_height, count)
    heading = attitude(rng.uniform(-np.pi, np.pi, count))[:, 0]
    state.ball.position[:, :2] = rng.uniform(-FLOOR, FLOOR, (count, 2))
    state.ball.position[:, 2] = np.where(rng.random(count) < 0.5, field.BALL_REST_Z, height)
    # Never quite still: RocketSim leaves a ball with no velocity hanging in the air.
    state.ball.velocity = heading * rng.uniform(1, max_speed, (count, 1))


def place_cars(
    state: State,
    rng: np.random.Generator,
    draw: Callable[[Floats], Floats],
    reserved: Floats | None = None,  # (matches, 3): one more place to keep clear
) -> None:
    """Puts each car on the floor where `draw(ball positions)` says, again until it has room."""
    cars = state.cars
    bodies = np.stack([state.ball.position, *([] if reserved is None else [reserved])], axis=1)
    for car in range(len(state.teams)):
        waiting = np.arange(len(state))
        while len(waiting):
            balls = state.ball.position[waiting]
            cars.position[waiting, car, :2] = spots = draw(balls)
            taken = np.concatenate([bodies[waiting], cars.position[waiting, :car]], axis=1)
            gaps = norm((taken - cars.position[waiting, car, None]) * [1, 1, 0])
            waiting = waiting[(gaps < CLEARANCE).any(axis=1) | (abs(spots) > FLOOR).any(axis=1)]
    cars.axes[:] = attitude(rng.uniform(-np.pi, np.pi, cars.boost.shape))
    cars.velocity = cars.forward * rng.uniform(0, 1400, (*cars.boost.shape, 1))
    cars.boost = rng.uniform(0, 100, cars.boost.shape)
