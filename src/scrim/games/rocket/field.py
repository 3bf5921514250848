"""The measures of the field, the ball and the cars."""

import numpy as np

from scrim.arrays import Floats

TICKS_PER_SECOND: int = 120
REAL_DELAY = 1  # ticks until controls take hold in the real game
SIDE_WALL_X: float = 4096
BACK_WALL_Y: float = 5120
CEILING_Z: float = 2044
GOAL_HEIGHT: float = 642.775
GOAL_HALF_WIDTH: float = 892.755
GOAL_LINE_Y: float = 5215.5  # a ball whose centre is past it is wholly in
GRAVITY: float = 650

BALL_RADIUS: float = 91.25
BALL_REST_Z: float = 93.15
BALL_MAX_SPEED: float = 6000

CAR_REST_Z = 17.0
CAR_MAX_SPEED: float = 2300
CAR_MAX_SPIN: float = 5.5
FLIP_WINDOW: float = 1.25
FLIP_TORQUE_TIME: float = 0.65
HITBOXES = ["octane", "dominus", "plank", "breakout", "hybrid", "merc"]  # as RLGym numbers them

# Blue's half of the boost pads: each row's y, and the x of its pads from left to right.
_PAD_ROWS = [
    (-4240, [0]),
    (-4184, [-1792, 1792]),
    (-4096, [-3072, 3072]),
    (-3308, [-940, 940]),
    (-2816, [0]),
    (-2484, [-3584, 3584]),
    (-2300, [-1788, 1788]),
    (-1036, [-2048, 0, 2048]),
]


def _pad_positions() -> Floats:
    orange = [(-y, xs) for y, xs in reversed(_PAD_ROWS)]
    rows = [*_PAD_ROWS, (0, [-3584, -1024, 1024, 3584]), *orange]
    pads = np.array([(x, y, 70) for y, xs in rows for x in xs], np.float32)
    pads[[3, 4, 15, 18, 29, 30], 2] = 73  # the large ones
    pads[[13, 20, 27], 1] = -1024, 1024, 3310  # these three stand out of their rows
    return pads


PAD_POSITIONS = _pad_positions()  # (34, 3), in RLGym's order
LARGE_PADS = PAD_POSITIONS[:, 2] > 72  # (34,) flags
PAD_KINDS = np.flatnonzero(LARGE_PADS), np.flatnonzero(~LARGE_PADS)
PAD_PLACES = np.round(PAD_POSITIONS / 8) * 8  # one pad is listed 2 uu off its mirror image
ORANGE_GOAL = np.array([0, BACK_WALL_Y, GOAL_HEIGHT / 2], np.float32)
