"""Rewards for reaching the ball and moving it."""

import numpy as np

from scrim.games.rocket.field import BALL_MAX_SPEED, CAR_MAX_SPEED, CEILING_Z, ORANGE_GOAL
from scrim.games.rocket.snapshot import ball_distance, once_a_step
from scrim.games.rocket.state import PerCar, State
from scrim.games.rocket.vectors import dot, norm, unit

JUMP_SECONDS, CLIMB_SPEED = 0.2, 700


def touch(state: State) -> PerCar:
    """1 for a step in which the car touched the ball."""
    return state.touched.astype(np.float32)


def touch_strength(state: State) -> PerCar:
    """The change that the car's touch made to the ball's velocity, as a share of top car speed."""
    if not np.count_nonzero(state.touched):
        return touch(state)
    change = norm(state.ball.velocity - state.previous.ball.velocity)
    return np.where(state.touched, np.minimum(change / CAR_MAX_SPEED, 1)[:, None], 0)


def aerial_touch(state: State, min_height: float = 175) -> PerCar:
    """For a touch from the air, the ball's height as a share of the ceiling's, times the seconds
    of flight, up to 2. So a hop earns little."""
    if not np.count_nonzero(state.touched):
        return touch(state)
    height = state.ball.position[:, 2:]
    aerial = state.touched & (state.cars.on_ground == 0) & (height >= min_height)
    cars = state.cars  # one that drove off a wall has no jump to count from
    seconds = np.maximum(cars.time_since_jump + JUMP_SECONDS, cars.position[..., 2] / CLIMB_SPEED)
    return np.where(aerial, height / CEILING_Z * np.minimum(seconds, 2), 0)


@once_a_step
def speed_toward_ball(state: State) -> PerCar:
    """The car's speed along the line to the ball, as a share of top speed."""
    distance = np.maximum(ball_distance(state), 1e-6)
    return np.asarray(dot(state.to_ball, state.cars.velocity) / distance / CAR_MAX_SPEED)


def kickoff_speed(state: State) -> PerCar:
    """`speed_toward_ball` times its own size, while the ball waits on the centre spot.

    The plain speed adds up to the distance however slowly that is driven. This one pays for haste.
    """
    speed, waiting = speed_toward_ball(state), ~state.ball.position[:, :2].any(axis=1)
    return np.where(waiting[:, None], speed * abs(speed), 0)


def kickoff_touch(state: State) -> PerCar:
    """1 for the first touch of a ball on the centre spot. Cars that tie in a step each get it."""
    before = state.previous
    waiting = ~before.ball.position[:, :2].any(axis=1) & ~before.cars.contacts.any(axis=1)
    return np.asarray(state.touched & waiting[:, None], np.float32)


def face_ball(state: State) -> PerCar:
    """The cosine of the angle between the car's nose and the ball."""
    return dot(unit(state.to_ball), state.cars.forward)


def alignment(state: State, attack: float = 0.5, defence: float = 0.5) -> PerCar:
    """The cosines of lining the ball up with the other goal, and of standing before one's own."""
    goal, position, toward = (
        ORANGE_GOAL * state.team_frame,
        state.cars.position,
        unit(state.to_ball),
    )
    own_goal = goal * np.array([1, -1, 1], np.float32)
    behind, between = dot(toward, unit(goal - position)), dot(toward, unit(position - own_goal))
    return attack * behind + defence * between


def ball_toward_goal(state: State) -> PerCar:
    """The ball's speed toward the goal that the car attacks, as a share of its top speed."""
    ball = state.ball
    to_goals = np.subtract(ORANGE_GOAL * state.team_frame, ball.position[:, None], order="F")
    return dot(unit(to_goals), ball.velocity[:, None]) / BALL_MAX_SPEED


def ball_closeness(state: State, distance: float = 500) -> PerCar:
    """exp(−distance to the ball / `distance`)."""
    return np.asarray(np.exp(-ball_distance(state) / distance))


def near_ball_at_end(state: State) -> PerCar:
    """On an episode's last step, exp(−distance to the ball / 2300)."""
    return np.where(state.over[:, None], np.exp(-ball_distance(state) / CAR_MAX_SPEED), 0)
