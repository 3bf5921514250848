"""Element, a 1v1 bot of another lineage than Necto's."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.actions import controller
from scrim.games.rocket.bots.pretrained import Pretrained
from scrim.games.rocket.field import BACK_WALL_Y
from scrim.games.rocket.observations.rlgym1 import RLGym1Observation
from scrim.games.rocket.state import CARS_AT, State
from scrim.games.rocket.vectors import norm

AXES = controller("multi_discrete")
OBSERVATION = RLGym1Observation(name="rlgym1_advanced")
YAW, JUMP = 3, 5


class Element(Pretrained):
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays, replace(AXES, controls=_no_yaw_in_a_jump))

    def inputs(self, state: State, seats: Ints) -> Floats:
        sides = state.teams[seats % len(state.teams)]
        return np.asarray(OBSERVATION.build(duels(state, seats))[np.arange(len(seats)), sides])


def duels(state: State, seats: Ints) -> State:
    """A 1v1 for each seat, against the opponent of its own rank in distance to the ball."""
    match, me = np.divmod(seats, len(state.teams))
    row, side = np.arange(len(seats)), state.teams[me]
    duel = State.blank(len(seats), np.arange(2))
    duel.data[:, :CARS_AT] = state.data[match, :CARS_AT]
    duel.cars.position[..., 1] = -BACK_WALL_Y * duel.attack  # where a missing opponent is shown
    duel.cars.data[row, side] = state.cars.data[match, me]
    if len(set(state.teams)) == 2:
        gaps, mates = norm(state.to_ball)[match], state.teams == side[:, None]
        rank = (mates & (gaps < gaps[row, me, None])).sum(axis=1)
        nearest_first = np.where(mates, np.inf, gaps).argsort(axis=1)
        opponent = nearest_first[row, np.minimum(rank, (~mates).sum(axis=1) - 1)]
        duel.cars.data[row, 1 - side] = state.cars.data[match, opponent]
    return duel


def _no_yaw_in_a_jump(actions: Array) -> Floats:
    controls = AXES.controls(actions)
    controls[controls[:, JUMP] > 0, YAW] = 0
    return controls
