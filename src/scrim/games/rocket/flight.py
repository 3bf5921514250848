"""The ball's path through the arena, stepped in NumPy so that an exported bot can compute it too.

Vectors here are (3, balls), which NumPy is quickest with. `prediction.py` is rougher and cheaper.
"""

import math

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field

STEP = 0.1  # seconds; a third of it would halve the error, at three times the cost
MOST_SECONDS = 10
DRAG, BOUNCE, FRICTION, MAX_SPIN = 0.03, 0.6, 0.35, 6.0
INERTIA = 0.4  # of a solid sphere, in mass × radius²
CORNER = 8064  # |x| + |y| along a corner wall
# The radii of the curves between the surfaces.
BETWEEN_WALLS, AT_FLOOR, AT_BACK_FLOOR, AT_CEILING = 800, 256, 160, 512


def fly(motion: Floats, gravity: Floats, seconds: Floats) -> Floats:
    """(balls, times, 9) from (balls, 9): position, velocity and spin. It stops once in a goal."""
    if seconds.ndim != 1 or not ((seconds >= 0) & (seconds <= MOST_SECONDS)).all():
        raise ValueError(f"expected a list of times from 0 to {MOST_SECONDS} seconds")
    ball, now = motion.T.copy(), 0.0
    result = np.empty((len(motion), len(seconds), 9), np.float32)
    for index in seconds.argsort():
        span, now = float(seconds[index]) - now, float(seconds[index])
        steps = math.ceil(span / STEP - 1e-3)
        for _ in range(steps):
            _step(ball, gravity, span / steps)
        result[:, index] = ball.T
    return result


def nearest_surface(position: Floats) -> tuple[Floats, Floats]:
    """The distance to the arena, and the direction away from it. Right within 160 uu of it."""
    sign = np.copysign(np.float32(1), position[:2])
    x, y, z = abs(position[0]), abs(position[1]), position[2]
    to_side, to_back = field.SIDE_WALL_X - x, field.BACK_WALL_Y - y
    at_back = to_back < to_side
    # From the centre of the curve between that wall and the corner's: outward, and along.
    outward = BETWEEN_WALLS - np.minimum(to_side, to_back)
    along = x + y - (CORNER - BETWEEN_WALLS * 2**0.5) - outward
    turn = np.minimum(np.maximum(np.arctan2(along, outward), 0), np.pi / 4)
    cos, sin = np.cos(turn), np.sin(turn)
    to_wall = BETWEEN_WALLS - outward * cos - along * sin
    high = z > field.CEILING_Z / 2
    back_share = at_back * (1 - turn * (4 / np.pi))
    radius = np.where(high, AT_CEILING, AT_FLOOR - (AT_FLOOR - AT_BACK_FLOOR) * back_share)
    across = np.maximum(radius - to_wall, 0)
    upright = np.maximum(radius - np.minimum(z, field.CEILING_Z - z), 0)
    mouth = (x < field.GOAL_HALF_WIDTH) & (z < field.GOAL_HEIGHT) & (to_back < AT_BACK_FLOOR)
    across[mouth] = 0
    depth = np.sqrt(across * across + upright * upright) + 1e-6
    normal = np.array([np.where(at_back, sin, cos), np.where(at_back, cos, sin), upright])
    normal[:2] *= -across
    normal[2, high] *= -1
    normal /= depth
    distance = radius - depth
    if mouth.any():
        balls = np.flatnonzero(mouth)
        gap, away = _goal_frame(x[balls], to_back[balls], z[balls])
        nearer = gap < distance[balls]
        distance[balls[nearer]], normal[:, balls[nearer]] = gap[nearer], away[:, nearer]
    normal[:2] *= sign
    return distance, normal


def _goal_frame(x: Floats, to_back: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The same for the nearer of the post and the crossbar, from inside the goal's mouth."""
    post, bar = field.GOAL_HALF_WIDTH - x, field.GOAL_HEIGHT - z
    away = -np.array([post * (post < bar), np.maximum(to_back, 0), bar * (post >= bar)])
    gap = np.sqrt(_dot(away, away))
    return gap, away / gap


def _step(ball: Floats, gravity: Floats, seconds: float) -> None:
    position, velocity, spin = ball[:3], ball[3:6], ball[6:]
    playing = abs(position[1]) <= field.GOAL_LINE_Y
    time = playing * np.float32(seconds)
    fall = gravity * time
    velocity *= (1 - DRAG) ** seconds
    position += velocity * time
    position[2] -= fall * time / 2
    velocity[2] -= fall
    distance, normal = nearest_surface(position)
    overlap = np.maximum(field.BALL_REST_Z - distance, 0) * playing
    closing = -_dot(velocity, normal)
    speed = np.maximum(closing, 0) * (overlap > 0)
    # The bounce was this long ago. A ball that only gravity pressed in is rolling.
    ago = np.minimum(overlap / (speed + 1e-3), time)
    rebound = np.maximum(speed - gravity * ago * normal[2], 0) * BOUNCE * (speed > 1.5 * abs(fall))
    push = np.where(rebound > 0, rebound / BOUNCE + rebound, speed)
    slip = velocity + normal * closing - field.BALL_RADIUS * _cross(spin, normal)
    grip = np.minimum(INERTIA / (1 + INERTIA), FRICTION * push / (np.sqrt(_dot(slip, slip)) + 1e-3))
    rub = slip * -grip
    velocity += normal * push + rub
    position += normal * (overlap + rebound * ago) + rub * ago
    spin += _cross(rub, normal) / (INERTIA * field.BALL_RADIUS)
    spin *= MAX_SPIN / np.maximum(np.sqrt(_dot(spin, spin)), MAX_SPIN)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", a, b))


def _cross(a: Floats, b: Floats) -> Floats:
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )
