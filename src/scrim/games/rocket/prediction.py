"""Where the ball is going, in closed form, so that it costs little and any machine can compute it.

The ball flies under gravity and drag, hops on the floor, and rebounds once off flat walls. Spin,
the rounded corners and the cars are left out.
"""

import math

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket import field
from scrim.games.rocket.state import Ball

BOUNCE = 0.6  # the share of its speed into a surface that the ball keeps
DRAG = 0.0305  # of its speed, each second
ROOM = (
    np.array([field.SIDE_WALL_X, field.BACK_WALL_Y, field.CEILING_Z], np.float32)
    - field.BALL_RADIUS
)[:, None, None]
NET_DEPTH = 4 * field.BALL_RADIUS


def ball_path(ball: Ball, seconds: Floats) -> Floats:
    """(matches, times, 3): the ball's position after each of these (times,) seconds."""
    # The matches go last until the end, as NumPy is slow along a short last axis.
    start = ball.data.T[:6, None].repeat(len(seconds), axis=1)
    position, velocity = start[:3], start[3:]
    times = seconds[:, None].repeat(len(ball.data), axis=1)
    path = position + velocity * (times * (1 - DRAG / 2 * times))
    path[2] = field.BALL_RADIUS + clearance(position[2] - field.BALL_RADIUS, velocity[2], times)
    off_centre = abs(path)
    beyond = np.maximum(off_centre - ROOM, 0)
    in_goal = (off_centre[0] < field.GOAL_HALF_WIDTH) & (path[2] < field.GOAL_HEIGHT)
    rebound = (1 + BOUNCE) * beyond
    np.copyto(rebound[1], np.maximum(beyond[1] - NET_DEPTH, 0), where=in_goal)
    path -= np.copysign(rebound, path)
    return np.asarray(path.T)


def seconds_to_land(ball: Ball) -> Floats:
    """(matches,)"""
    gap, climb = ball.position[:, 2] - field.BALL_RADIUS, ball.velocity[:, 2]
    return np.asarray((climb + _impact_speed(gap, climb)) / field.GRAVITY)


def _impact_speed(gap: Floats, climb: Floats) -> Floats:
    return np.asarray(np.sqrt(climb * climb + 2 * field.GRAVITY * np.maximum(gap, 1)))


def clearance(gap: Floats, climb: Floats, seconds: Floats) -> Floats:
    """The gap under the ball after `seconds`, from the gap and the vertical speed now."""
    g = field.GRAVITY
    impact = _impact_speed(gap, climb)
    first = (climb + impact) / g
    # Hops shorten geometrically, so the time left until the ball rolls tells which hop it is in.
    hopping = impact * (2 * BOUNCE / (g * (1 - BOUNCE)))
    left = np.maximum(1 - (seconds - first) / hopping, 1e-6)
    scale = BOUNCE ** np.floor(np.log(left) / math.log(BOUNCE))
    t = (scale - left) * hopping
    in_hop = (impact * BOUNCE * scale - g / 2 * t) * t
    return np.where(seconds < first, gap + (climb - g / 2 * seconds) * seconds, in_hop)
