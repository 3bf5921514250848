"""Scrim's own observation: the world from the driver's seat.

A network that is told where the ball is relative to its own nose need not first learn to rotate
vectors, which is most of what the early steps on `DefaultObs` are spent on.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scrim.base.arrays import Floats
from scrim.base.settings import Settings, Whole
from scrim.games.rocket import field
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.state import Cars, State
from scrim.games.rocket.vectors import norm, unit

LENGTH = 2300.0
SPEED = 1500.0
NEAR = 300.0  # the offset to the ball is given again at this scale, for the moment of the touch
OWN_SIZE = 58
OTHER_SIZE = 21
LARGE_PADS = np.flatnonzero(field.PAD_POSITIONS[:, 2] > 72)


class RelativeObservation(Settings):
    name: Literal["relative"] = "relative"
    """"relative" is in the car's own frame, and learns fastest. There are also "default" (RLGym's
    DefaultObs), "entities", "rlgym1_default", "rlgym1_advanced", "rlgym1_padded" and "module:name".
    """
    team_size: Annotated[Whole, Field(ge=1, le=MAX_TEAM_SIZE)] = 1
    """Cars a side to describe, nearest first. Left out, it fits game.modes."""

    @property
    def size(self) -> int:
        return OWN_SIZE + (2 * self.team_size - 1) * OTHER_SIZE

    def fits(self, blue: int, orange: int) -> bool:
        return True  # the farthest cars are left out

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        result = np.zeros((len(state), len(state.teams), self.size), np.float32)
        result[..., :OWN_SIZE] = _own_view(state)
        others = result[..., OWN_SIZE:].reshape(*result.shape[:2], -1, OTHER_SIZE)
        _fill_others(others, state, self.team_size)
        return result


def _own_view(state: State) -> Floats:
    cars, ball = state.cars, state.ball
    goal = field.ORANGE_GOAL * state.team_frame
    to_ball = state.to_ball
    distance = norm(to_ball)[..., None]
    local = [
        to_ball / np.maximum(distance, 1),
        to_ball / LENGTH,
        to_ball / np.maximum(distance, NEAR) * np.minimum(2 * NEAR / np.maximum(distance, 1), 2),
        (ball.velocity[:, None] - cars.velocity) / SPEED,
        cars.velocity / SPEED,
        cars.spin / field.CAR_MAX_SPIN,
        unit(goal - cars.position),
        unit(goal - ball.position[:, None]),
    ]
    on_field = np.broadcast_arrays(
        cars.position / LENGTH,
        cars.forward,
        cars.up,
        ball.position[:, None] / LENGTH,
        ball.velocity[:, None] / SPEED,
        to_ball / np.maximum(distance, 1),
    )
    scalars = [
        distance[..., 0] / LENGTH,
        np.broadcast_to(np.tanh(ball.position[:, 2:] / 400), cars.boost.shape),
        cars.right[..., 2],
        cars.boost / 100,
        cars.on_ground,
        cars.has_flip,
        cars.holding_jump,
        cars.is_flipping,
        cars.handbrake,
        cars.demolished,
    ]
    flat = (*cars.boost.shape, -1)
    parts = [
        (np.stack(local, axis=-2) @ _to_local(state)).reshape(flat),
        (np.stack(on_field, axis=-2) * state.team_frame[:, None]).reshape(flat),
        np.stack(scalars, axis=-1),
        state.team_pads[..., LARGE_PADS] / 10,
    ]
    return np.concatenate(parts, axis=-1)


def _fill_others(slots: Floats, state: State, team_size: int) -> None:
    """Fills (matches, cars, team-mates then opponents, OTHER_SIZE); an empty slot stays zero."""
    cars, to_local = state.cars, _to_local(state)
    match = np.arange(len(state))[:, None, None]
    for team in (0, 1):
        us, them = np.flatnonzero(state.teams == team), np.flatnonzero(state.teams != team)
        if not len(us):
            continue
        ours = slice(us[0], us[-1] + 1)
        mates = np.array([us[us != car] for car in us])
        groups = [
            (mates, 0, team_size - 1),
            (np.tile(them, (len(us), 1)), team_size - 1, team_size),
        ]
        for group, first, room in groups:
            if not group.size or not room:
                continue
            chosen = group[None]
            if group.shape[1] > 1:
                gaps = norm(cars.position[:, group] - cars.position[:, ours, None])
                chosen = group[np.arange(len(us))[:, None], gaps.argsort(axis=-1)[..., :room]]
            other = Cars(cars.data[match, chosen])  # (matches, us, chosen)
            local = [
                (other.position - cars.position[:, ours, None]) / LENGTH,
                (other.velocity - cars.velocity[:, ours, None]) / SPEED,
                other.forward,
            ]
            on_field = [
                other.position / LENGTH,
                other.velocity / SPEED,
                (state.ball.position[:, None, None] - other.position) / LENGTH,
            ]
            flat = (*other.boost.shape, -1)
            parts = [
                (np.stack(local, axis=-2) @ to_local[:, ours, None]).reshape(flat),
                (np.stack(on_field, axis=-2) * state.team_frame[us[0]]).reshape(flat),
                np.stack([other.boost / 100, other.on_ground, ~other.demolished], axis=-1),
            ]
            slots[:, ours, first : first + chosen.shape[-1]] = np.concatenate(parts, axis=-1)


def _to_local(state: State) -> Floats:
    """(matches, cars, 3, 3): a row vector times this is forward, right and up of the car."""
    return np.ascontiguousarray(state.cars.axes.swapaxes(-1, -2))
