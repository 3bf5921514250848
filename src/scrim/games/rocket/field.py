"""The measures of the field, the ball and the cars."""

import numpy as np
from rlgym.rocket_league import common_values as rlgym

TICKS_PER_SECOND: int = rlgym.TICKS_PER_SECOND
REAL_DELAY = 1  # ticks until controls take hold in the real game
SIDE_WALL_X: float = rlgym.SIDE_WALL_X
BACK_WALL_Y: float = rlgym.BACK_WALL_Y
CEILING_Z: float = rlgym.CEILING_Z
GOAL_HEIGHT: float = rlgym.GOAL_HEIGHT
GOAL_HALF_WIDTH: float = rlgym.GOAL_CENTER_TO_POST
GOAL_LINE_Y: float = rlgym.GOAL_THRESHOLD  # a ball whose centre is past it is wholly in
GRAVITY: float = rlgym.GRAVITY

BALL_RADIUS: float = rlgym.BALL_RADIUS
BALL_REST_Z: float = rlgym.BALL_RESTING_HEIGHT
BALL_MAX_SPEED: float = rlgym.BALL_MAX_SPEED

CAR_REST_Z = 17.0
CAR_MAX_SPEED: float = rlgym.CAR_MAX_SPEED
CAR_MAX_SPIN: float = rlgym.CAR_MAX_ANG_VEL
FLIP_WINDOW: float = rlgym.DOUBLEJUMP_MAX_DELAY
FLIP_TORQUE_TIME: float = rlgym.FLIP_TORQUE_TIME

PAD_POSITIONS = np.array(rlgym.BOOST_LOCATIONS, np.float32)  # (34, 3), in RLGym's order
LARGE_PADS = PAD_POSITIONS[:, 2] > 72  # (34,) flags
ORANGE_GOAL = np.array([0, BACK_WALL_Y, GOAL_HEIGHT / 2], np.float32)
