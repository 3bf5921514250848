"""RLGym's `DefaultObs`, number for number."""

import math
from functools import cache
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field

from scrim.arrays import Floats, Ints
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.state import State
from scrim.settings import Number, Settings, Whole

PerAxis: TypeAlias = Annotated[
    tuple[Number, Number, Number],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value,) * 3),
]
CAR_SIZE = 20


class DefaultObservation(Settings):
    name: Literal["default"] = "default"
    """"default" is RLGym's DefaultObs. "relative", in the car's own frame, learns faster."""
    team_size: Annotated[Whole, Field(ge=1, le=MAX_TEAM_SIZE)] = 1
    """Cars a side to leave room for (RLGym's zero_padding). Left out, it fits game.modes."""
    pos_coef: PerAxis = (1 / 2300,) * 3
    """Multiplies positions: one number, or one each for x, y and z."""
    lin_vel_coef: PerAxis = (1 / 2300,) * 3
    """Multiplies velocities."""
    ang_vel_coef: PerAxis = (1 / math.pi,) * 3
    """Multiplies spin."""
    pad_timer_coef: Number = 1 / 10
    """Multiplies the seconds until each pad is back."""
    boost_coef: Number = 1 / 100
    """Multiplies boost, which runs from 0 to 100."""

    @property
    def slot_size(self) -> int:
        return CAR_SIZE

    def fits(self, blue: int, orange: int) -> bool:
        return max(blue, orange) <= self.team_size

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        cars, count = state.cars, len(state.teams)
        motion = np.array([self.pos_coef, self.lin_vel_coef, self.ang_vel_coef], np.float32)
        ball = state.data[:, None, :9] * (state.team_frame[:, None] * motion).reshape(count, 9)
        hidden = [
            cars.holding_jump,
            cars.handbrake,
            cars.has_jumped,
            cars.is_jumping,
            cars.has_flipped,
            cars.is_flipping,
            cars.has_double_jumped,
            cars.has_flip & (cars.on_ground + cars.holding_jump == 0),
            cars.time_since_jump,
        ]
        flags = [
            cars.boost * self.boost_coef,
            cars.respawn_time,
            cars.on_ground,
            cars.boost_time > 0,
            cars.supersonic,
        ]
        blocks = np.zeros((len(state), count + 1, CAR_SIZE), np.float32)  # the last is padding
        blocks[:, :count] = np.concatenate(
            [
                cars.position * motion[0],
                cars.forward,
                cars.up,
                cars.velocity * motion[1],
                cars.spin * motion[2],
                np.stack(flags, axis=-1),
            ],
            axis=-1,
        )
        frames = np.concatenate([np.tile(state.team_frame, 5), np.ones((count, 5), np.float32)], 1)
        seen = blocks[:, seat_order(tuple(state.teams), self.team_size)] * frames[:, None]
        parts = [
            ball,
            state.team_pads * self.pad_timer_coef,
            np.stack(hidden, axis=-1),
            seen.reshape(len(state), count, -1),
        ]
        return np.concatenate(parts, axis=-1)


@cache
def seat_order(teams: tuple[int, ...], team_size: int) -> Ints:
    """For each car: itself, its team-mates, then its opponents, with −1 where there is none."""
    order = np.full((len(teams), 2 * team_size), -1)
    for me, team in enumerate(teams):
        mine = [me, *(car for car, side in enumerate(teams) if side == team and car != me)]
        theirs = [car for car, side in enumerate(teams) if side != team]
        order[me, : len(mine)] = mine
        order[me, team_size : team_size + len(theirs)] = theirs
    return order
