"""The observations of RLGym 1, which older bots were trained on."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scrim.arrays import Floats
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observations.default import seat_order
from scrim.games.rocket.state import State
from scrim.settings import Settings, Whole

LENGTH = 2300
BALL_SCALES = np.array([[LENGTH], [LENGTH], [math.pi]], np.float32)
PADDED_TO = 3


class RLGym1Observation(Settings):
    name: Literal["rlgym1_default", "rlgym1_advanced", "rlgym1_padded"] = "rlgym1_default"
    """RLGym 1's DefaultObs, AdvancedObs, or AdvancedObs padded to three cars a side."""
    team_size: Annotated[Whole, Field(ge=1, le=MAX_TEAM_SIZE)] = 1
    """Cars a side, unless it is padded. Left out, it fits game.modes."""

    @property
    def slot_size(self) -> int:
        """What each car that team_size makes room for adds."""
        return {"rlgym1_default": 19, "rlgym1_advanced": 31, "rlgym1_padded": 0}[self.name]

    def fits(self, blue: int, orange: int) -> bool:
        if self.name == "rlgym1_padded":
            return max(blue, orange) <= PADDED_TO
        return blue == orange == self.team_size

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        cars, padded = state.cars, self.name == "rlgym1_padded"
        order = seat_order(tuple(state.teams), PADDED_TO if padded else self.team_size)
        frame, flat = state.team_frame[:, None], (len(state), len(state.teams), -1)
        ball = state.data[:, :9].reshape(-1, 1, 3, 3) / BALL_SCALES
        position, velocity = cars.position / LENGTH, cars.velocity / LENGTH
        vectors = [position, cars.forward, cars.up, velocity, cars.spin / math.pi]
        flags = [cars.boost / 100, cars.on_ground, cars.has_flip, cars.demolished]
        flags += [1 - cars.has_jumped] * padded
        advanced = self.name != "rlgym1_default"
        if advanced:
            vectors = [ball[:, :, 0] - position, ball[:, :, 1] - velocity, *vectors]

        def as_each_car_sees(vectors: Floats) -> Floats:  # (matches, cars, slots, vectors, 3)
            return np.asarray(vectors * frame[:, None]).reshape(*vectors.shape[:3], -1)

        blocks = [as_each_car_sees(np.stack(vectors, 2)[:, order]), np.stack(flags, -1)[:, order]]
        if advanced:
            motion = np.stack([position, velocity], axis=2)
            blocks.append(as_each_car_sees(motion[:, order] - motion[:, :, None]))
        slots = np.concatenate(blocks, axis=-1) * (order >= 0)[..., None]
        parts = [
            (ball * frame).reshape(flat),
            cars.controls,
            state.team_pads == 0,
            slots[:, :, 0, : -6 if advanced else None],  # it has no offset from itself
            slots[:, :, 1:].reshape(flat),
        ]
        return np.concatenate(parts, axis=-1, dtype=np.float32)
