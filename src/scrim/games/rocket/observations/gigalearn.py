"""What the bots of GigaLearn and RLGymPPO_CPP see, and the actions that GigaLearn allows."""

from functools import cache
from typing import Annotated, Literal, TypeAlias, get_args

import numpy as np
from pydantic import Field

from scrim.arrays import Flags, Floats
from scrim.games.rocket.actions import table_90
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observations.default import seat_order
from scrim.games.rocket.state import Cars, State
from scrim.settings import Settings, Whole

Name: TypeAlias = Literal[
    "gigalearn_advanced", "gigalearn_mended", "gigalearn_default", "rlgym_sim_example"
]
GIGALEARN_NAMES: tuple[str, ...] = get_args(Name)
# What divides a position, a velocity and a spin.
ADVANCED_SCALES = np.array([[5000] * 3, [2300] * 3, [3] * 3], np.float32)
PLAIN_SCALES = {
    "gigalearn_default": np.array([[4096, 5120, 2044], [2300] * 3, [5.5] * 3], np.float32),
    "rlgym_sim_example": np.array([[4096, 6000, 2044], [2300] * 3, [5.5] * 3], np.float32),
}
GROUND_ROWS = 24  # at the top of the table of 90
# An Octane's hitbox along forward, right and up, which is near enough for every body.
BOX_CENTRE = np.array([13.9, 0, 20.8], np.float32)
BOX_HALF = np.array([60.3, 43.4, 19.3], np.float32)
TOUCHING = 2.0  # the gap under a hitbox that rests on the floor, at most


class GigaLearnObservation(Settings):
    name: Name = "gigalearn_advanced"
    """GigaLearn's AdvancedObs, the same with its pad timers mended, its DefaultObs, or rlgym_sim's
    DefaultObs as rlgym-ppo's example scales it."""
    team_size: Annotated[Whole, Field(ge=1, le=MAX_TEAM_SIZE)] = 1
    """Cars a side to leave room for. Left out, it fits game.modes."""

    def fits(self, blue: int, orange: int) -> bool:
        return max(blue, orange) <= self.team_size

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        cars, flat = state.cars, (len(state), len(state.teams), -1)
        order, frame = seat_order(tuple(state.teams), self.team_size), state.team_frame[:, None]
        scales = PLAIN_SCALES.get(self.name, ADVANCED_SCALES)
        ball = state.data[:, :9].reshape(-1, 1, 3, 3) / scales
        position, velocity, spin = np.moveaxis(cars.vectors[:, :, :3] / scales, 2, 0)
        vectors = np.stack([position, cars.forward, cars.up, velocity, spin], axis=2)
        can_jump = _has_flip_or_jump(cars)
        own = np.stack([cars.boost / 100, cars.on_ground, can_jump, cars.demolished], axis=-1)
        if self.name in PLAIN_SCALES:
            pads = (state.team_pads == 0).astype(np.float32)
        else:
            relative = np.stack([spin, ball[:, :, 0] - position, ball[:, :, 1] - velocity], axis=2)
            local = (relative @ cars.axes.swapaxes(-1, -2)).reshape(flat)
            own = np.concatenate([local, own, cars.has_jumped[..., None]], axis=-1)
            timers = state.team_pads
            if self.name == "gigalearn_advanced":
                # GigaLearn gives a pad that is gone the timer of the pad opposite it.
                timers = timers[..., ::-1] * (timers > 0)
            pads = 1 / (1 + timers)
        seen = (vectors[:, order] * frame[:, None]).reshape(len(state), *order.shape, -1)
        slots = np.concatenate([seen, own[:, order]], axis=-1) * (order >= 0)[..., None]
        parts = [(ball * frame).reshape(flat), cars.controls, pads, slots.reshape(flat)]
        return np.concatenate(parts, axis=-1, dtype=np.float32)


def gigalearn_mask(state: State) -> Flags:
    """(matches, cars, 90): the rows of the table that each car may choose."""
    cars, (ground, air, jumps, boosts) = state.cars, _rows()
    heights = cars.axes[..., 2]
    lowest = cars.position[..., 2] + heights @ BOX_CENTRE - abs(heights) @ BOX_HALF
    can_jump = _has_flip_or_jump(cars) | (lowest < TOUCHING)  # a jump rights a car on its roof
    allowed = np.where(cars.on_ground[..., None] > 0, ground, air)
    allowed &= ~(boosts & (cars.boost[..., None] <= 0))
    return np.asarray(allowed | (jumps & can_jump[..., None]))


@cache
def _rows() -> tuple[Flags, Flags, Flags, Flags]:
    """Those for the ground, those for the air, those that jump and those that boost."""
    throttle, steer, _, _, _, jump, boost, slide = table_90().T
    row = np.arange(len(jump))
    ground = row < GROUND_ROWS
    only_yaws = ground & (throttle == boost) & ((steer != 0) == (slide != 0))
    # GigaLearn never allows the first row for the air, so its bots have not learned that one.
    return ground, only_yaws | ((row > GROUND_ROWS) & (jump == 0)), jump > 0, boost > 0


def _has_flip_or_jump(cars: Cars) -> Flags:
    return (cars.on_ground > 0) | cars.has_flip
