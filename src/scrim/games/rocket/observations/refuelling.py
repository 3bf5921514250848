"""The extra `refuelling`: the boost pads that lie in a car's way.

The nearest pad is often one that the car has just passed. And a pad is missed by 150 uu, which is
next to nothing among inputs that span the field.
"""

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket.field import BACK_WALL_Y, PAD_KINDS, PAD_PLACES
from scrim.games.rocket.state import State

GAIN = 5.0  # most pads are worth far less than 1, and a trained bot is slow to hear a small input
# For a large pad and a small one: the way, in uu, over which it is worth e times less.
REACH = 2200.0, 1100.0
TURN = 1500.0  # uu that a car could drive in the time that it takes to turn across its heading
SPEED = 1400.0  # at which it is taken to drive there
FULL_LOCK = 0.2  # the sine of the angle from which a car has to steer all the way
REFUELLING_SIGNS = [1, 1, -1, -1] * 2


def refuelling(state: State) -> Floats:
    """For the large pad and the small one that are soonest reached: how much each is worth, by the
    way there and the room in the tank. Then that times its direction ahead and to the right, and
    times how to steer for it."""
    cars, lead = state.cars, state.cars.boost.shape
    room = GAIN * (1 - cars.boost / 100) * (cars.up[..., 2] > 0.5)
    result = np.empty((*lead, 2, 4), np.float32)
    for number, (kind, reach) in enumerate(zip(PAD_KINDS, REACH, strict=True)):
        x, y = (PAD_PLACES[kind, axis] - cars.position[..., axis, None] for axis in (0, 1))
        distance = np.sqrt(x * x + y * y) + 1
        ahead = (x * cars.forward[..., :1] + y * cars.forward[..., 1:2]) / distance
        way = distance + TURN * np.sqrt(np.maximum(1 - ahead, 0))
        way += BACK_WALL_Y * 2 * (state.pads[:, None, kind] * SPEED > distance)
        best = way.argmin(axis=-1)[..., None]
        x, y, distance, ahead, way = (
            np.take_along_axis(own, best, axis=-1)[..., 0] for own in (x, y, distance, ahead, way)
        )
        right = (x * cars.right[..., 0] + y * cars.right[..., 1]) / distance
        numbers = [np.ones_like(right), ahead, right, (right / FULL_LOCK).clip(-1, 1)]
        result[..., number, :] = (
            np.stack(numbers, axis=-1) * (room * np.exp(-way / reach))[..., None]
        )
    return result.reshape(*lead, -1)
