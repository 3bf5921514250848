"""Where the ball is going, in closed form, so that it costs little and any machine can compute it.

The ball flies under gravity and drag, hops on the floor, and rebounds once off flat walls. Spin,
the rounded corners and the cars are left out.
"""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.state import Ball

BOUNCE = 0.6  # the share of its speed into a surface that the ball keeps
DRAG = 0.0305  # of its speed, each second
ROOM = (
    np.array([field.SIDE_WALL_X, field.BACK_WALL_Y, field.CEILING_Z], np.float32)
    - field.BALL_RADIUS
)


def ball_path(ball: Ball, seconds: Floats) -> Floats:
    """(matches, times, 3): the ball's position after each of these (times,) seconds."""
    # The matches go last until the end, as NumPy is slow along a short last axis.
    position, velocity = ball.position.T.copy(), ball.velocity.T.copy()
    times = seconds[:, None]
    path = position[:, None] + velocity[:, None] * (times * (1 - DRAG * times / 2))
    path[2] = field.BALL_RADIUS + clearance(position[2] - field.BALL_RADIUS, velocity[2], times)
    beyond = np.maximum(abs(path) - ROOM[:, None, None], 0)
    in_goal = (abs(path[0]) < field.GOAL_HALF_WIDTH) & (path[2] < field.GOAL_HEIGHT)
    rebound = (1 + BOUNCE) * beyond
    np.maximum(beyond[1] - 4 * field.BALL_RADIUS, 0, out=rebound[1], where=in_goal)  # the net
    return np.transpose(path - np.sign(path) * rebound)


def seconds_to_land(ball: Ball) -> Floats:
    """(matches,)"""
    gap, climb = ball.position[:, 2] - field.BALL_RADIUS, ball.velocity[:, 2]
    return np.asarray((climb + _impact_speed(gap, climb)) / field.GRAVITY)


def _impact_speed(gap: Floats, climb: Floats) -> Floats:
    return np.asarray(np.sqrt(climb**2 + 2 * field.GRAVITY * np.maximum(gap, 1)))


def clearance(gap: Floats, climb: Floats, seconds: Floats) -> Floats:
    """The gap under the ball after `seconds`, from the gap and the vertical speed now."""
    g = field.GRAVITY
    impact = _impact_speed(gap, climb)
    first = (climb + impact) / g
    # Hops shorten geometrically, so the time left until the ball rolls tells which hop it is in.
    hopping = 2 * impact * BOUNCE / (g * (1 - BOUNCE))
    left = np.minimum(np.maximum(1 - (seconds - first) / hopping, 1e-6), 1)
    scale = BOUNCE ** np.floor(np.log(left) / np.log(BOUNCE))
    t = (scale - left) * hopping
    in_hop = (impact * BOUNCE * scale - g * t / 2) * t
    return np.where(seconds < first, gap + (climb - g * seconds / 2) * seconds, in_hop)
