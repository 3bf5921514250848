"""What can be added to any observation."""

from collections.abc import Callable

import numpy as np

from scrim.arrays import Floats
from scrim.games.rocket.state import GAME_SECONDS, State

LONGEST = 2.0  # seconds; no timer matters past this


def timers(state: State) -> Floats:
    """The jump, air, flip and boost timers in seconds, and the handbrake."""
    cars = state.cars
    values = [cars.jump_time, cars.time_since_jump, cars.flip_time, cars.boost_time, cars.handbrake]
    return np.minimum(np.stack(values, axis=-1), LONGEST)


def scoreboard(state: State) -> Floats:
    """The car's team's lead ÷ 5 (at most ±1), the share of the time left, and overtime."""
    lead = (state.score[:, :1] - state.score[:, 1:]) * state.attack
    clock = state.seconds_left[:, None] / GAME_SECONDS, state.overtime[:, None] > 0
    return np.stack(np.broadcast_arrays(np.clip(lead / 5, -1, 1), *clock), axis=-1)


EXTRAS: dict[str, Callable[[State], Floats]] = {"timers": timers, "scoreboard": scoreboard}
