"""Scrim's own observation: the world from the driver's seat.

A network that is told where the ball is relative to its own nose need not first learn to rotate
vectors, which is most of what the early steps on `DefaultObs` are spent on.
"""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scrim.arrays import Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observations.extended import MIRROR_SIGNS, extension
from scrim.games.rocket.state import Cars, State
from scrim.games.rocket.vectors import norm, unit
from scrim.games.spaces import Reflection
from scrim.settings import Settings, Whole

LENGTH = 2300.0
SPEED = 1500.0
NEAR = 300.0  # the offset to the ball is given again at this scale, for the moment of the touch
POSITION_AT = 24
PADS_AT = 52
OWN_SIZE = 58
OTHER_SIZE = 21


class RelativeObservation(Settings):
    name: Literal["relative"] = "relative"
    """"relative" is in the car's own frame, and learns fastest. There are also "default" (RLGym's
    DefaultObs), "entities", "rlgym1_default", "rlgym1_advanced", "rlgym1_padded" and "module:name".
    """
    team_size: Annotated[Whole, Field(ge=1, le=MAX_TEAM_SIZE)] = 1
    """Cars a side to describe, nearest first. Left out, it fits game.modes."""
    mirror: bool = False
    """Whether the networks see one half of the field as the mirror image of the other, and so learn
    each play once. A network that has it cannot go without."""
    extended: bool = False
    """Whether it also has the ball's predicted path, the nearest pads, the own goal, the race to
    the ball and the jump timers."""

    @property
    def slot_size(self) -> int:
        return OTHER_SIZE

    @property
    def size(self) -> int:
        return self._plain_size + len(MIRROR_SIGNS) * self.extended

    @property
    def _plain_size(self) -> int:
        return OWN_SIZE + (2 * self.team_size - 1) * OTHER_SIZE

    def fits(self, blue: int, orange: int) -> bool:
        return True  # the farthest cars are left out

    @property
    def reflection(self) -> Reflection:
        local, spin, on_field = [1, -1, 1], [-1, 1, -1], [-1, 1, 1]
        own = [*local * 5, *spin, *local * 2, *on_field * 6, 1, 1, -1, *[1] * 13]
        other = [*local * 3, *on_field * 3, 1, 1, 1]
        pads = field.PAD_POSITIONS[field.LARGE_PADS]
        twins = norm(pads[:, None] * on_field - pads).argmin(axis=1)
        order = [*range(PADS_AT), *(PADS_AT + twins).tolist()]
        signs = own + other * (2 * self.team_size - 1) + MIRROR_SIGNS * self.extended
        return Reflection.of(order, signs)

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        result = np.zeros((len(state), len(state.teams), self.size), np.float32)
        to_local = np.ascontiguousarray(state.cars.axes.swapaxes(-1, -2))
        _fill_own_view(result[..., :OWN_SIZE], state, to_local)
        others = result[..., OWN_SIZE : self._plain_size].reshape(*result.shape[:2], -1, OTHER_SIZE)
        _fill_others(others, state, to_local, self.team_size)
        if self.extended:
            result[..., self._plain_size :] = extension(state)
        return result


def _fill_own_view(view: Floats, state: State, to_local: Floats) -> None:
    """A row vector times `to_local`, (matches, cars, 3, 3), is forward, right and up of the car."""
    cars, position, velocity = (
        state.cars,
        state.ball.position[:, None],
        state.ball.velocity[:, None],
    )
    goal, to_ball = field.ORANGE_GOAL * state.team_frame, state.to_ball
    distance = norm(to_ball)
    length = np.maximum(distance, 1)[..., None]
    toward = to_ball / length
    local = [
        toward,
        to_ball / LENGTH,
        to_ball / np.maximum(length, NEAR) * np.minimum(2 * NEAR / length, 2),
        (velocity - cars.velocity) / SPEED,
        cars.velocity / SPEED,
        cars.spin / field.CAR_MAX_SPIN,
        unit(goal - cars.position),
        unit(goal - position),
    ]
    on_field = [cars.position / LENGTH, cars.forward, cars.up, position / LENGTH, velocity / SPEED]
    scalars = [
        distance / LENGTH,
        np.tanh(position[..., 2] / 400),
        cars.right[..., 2],
        cars.boost / 100,
        cars.on_ground,
        cars.has_flip,
        cars.holding_jump,
        cars.is_flipping,
        cars.handbrake,
        cars.demolished,
    ]
    lead, flat = distance.shape, (*distance.shape, -1)
    view[..., :POSITION_AT] = (_rows(local, lead) @ to_local).reshape(flat)
    for_team = _rows([*on_field, toward], lead) * state.team_frame[:, None]
    view[..., POSITION_AT:42] = for_team.reshape(flat)
    for column, values in enumerate(scalars, 42):
        view[..., column] = values
    view[..., PADS_AT:] = state.team_pads[..., field.LARGE_PADS] / 10


def _fill_others(slots: Floats, state: State, to_local: Floats, team_size: int) -> None:
    """Fills (matches, cars, team-mates then opponents, OTHER_SIZE); an empty slot stays zero."""
    cars, match = state.cars, np.arange(len(state))[:, None, None]
    for ours, group, first, room in _groups(tuple(state.teams.tolist()), team_size):
        chosen = group[None]
        if group.shape[1] > 1:
            gaps = norm(cars.position[:, group] - cars.position[:, ours, None])
            chosen = group[np.arange(len(group))[:, None], gaps.argsort(axis=-1)[..., :room]]
        other = Cars(cars.data[match, chosen])  # (matches, ours, chosen)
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
        lead, flat = other.boost.shape, (*other.boost.shape, -1)
        own, frame = slots[:, ours, first : first + lead[-1]], state.team_frame[ours, None, None]
        own[..., :9] = (_rows(local, lead) @ to_local[:, ours, None]).reshape(flat)
        own[..., 9:18] = (_rows(on_field, lead) * frame).reshape(flat)
        own[..., 18], own[..., 19] = other.boost / 100, other.on_ground
        own[..., 20] = ~other.demolished


@cache
def _groups(teams: tuple[int, ...], team_size: int) -> list[tuple[slice, Ints, int, int]]:
    """Some cars, the others that each chooses among, the first slot for those, and the room."""
    blue, count, groups = teams.count(0), len(teams), []
    # Even teams are alike, and are done at once.
    for low, high in [(0, count)] if 2 * blue == count else [(0, blue), (blue, count)]:
        for mates, first, room in ((True, 0, team_size - 1), (False, team_size - 1, team_size)):
            others = [
                [car for car in range(count) if car != me and (teams[car] == teams[me]) == mates]
                for me in range(low, high)
            ]
            if room and others and others[0]:
                groups.append((slice(low, high), np.array(others), first, room))
    return groups


def _rows(vectors: Sequence[Floats], lead: tuple[int, ...]) -> Floats:
    """(*lead, vectors, 3). For one car, as in a bot, `np.stack` would cost more than the work."""
    rows = np.empty((*lead, len(vectors), 3), np.float32)
    for row, vector in enumerate(vectors):
        rows[..., row, :] = vector
    return rows
