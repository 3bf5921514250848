"""Sets attempts at a drill up."""

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.rocket.drills.drill import Drill
from scrim.games.rocket.field import BACK_WALL_Y
from scrim.games.rocket.starts.sampler import playable
from scrim.games.rocket.starts.scattered import FLOOR, place_cars
from scrim.games.rocket.state import TEAM_FRAMES, State
from scrim.games.rocket.vectors import attitude
from scrim.usercode.parts import Part

HALF_TURN = TEAM_FRAMES[1]
PARKED_Y = BACK_WALL_Y + 550  # deep in a net, where a car stops no shot


def set_up(
    name: str, drill: Drill, teams: Ints, difficulty: Floats, rng: np.random.Generator
) -> tuple[State, Flags]:
    """A match for each difficulty, and the (matches, cars) that the start has not placed."""
    state = State.blank(len(difficulty), teams)
    unplaced = state.cars.position.copy()
    part = Part("start of the drill", name, drill.start, {})
    part(state, rng, *[difficulty.astype(np.float32)] * drill.graded)
    playable(part, state)
    left_out = (state.cars.position == unplaced).all(axis=-1)
    left_out[:, 0] = False
    return state, left_out


def park(state: State, which: Flags) -> None:
    """Stands these (matches, cars) in the goal that the first car attacks."""
    parked = State.blank(len(state), state.teams).cars
    parked.position[..., 0] = np.linspace(-600, 600, len(state.teams))
    parked.position[..., 1] = PARKED_Y
    parked.axes[:] = attitude(np.array(-np.pi / 2))
    state.cars.data[which] = parked.data[which]


def as_in_a_match(state: State, left_out: Flags, rng: np.random.Generator) -> None:
    """Puts these (matches, cars) anywhere on the floor, and gives half the attempts to orange."""
    others, spot = state.copy(), state.cars.position[:, 0]
    place_cars(others, rng, lambda balls: rng.uniform(-FLOOR, FLOOR, (len(balls), 2)), spot)
    state.cars.data[left_out] = others.cars.data[left_out]
    if state.teams.mean() == 0.5:
        turned = state.take(which := rng.random(len(state)) < 0.5)
        turned.ball.data[:, :9] *= np.tile(HALF_TURN, 3)
        turned.cars.vectors[:] *= HALF_TURN
        turned.cars.data[:] = np.roll(turned.cars.data, len(state.teams) // 2, axis=1)
        turned.pads, turned.score = turned.pads[:, ::-1], turned.score[:, ::-1]
        state.data[which] = turned.data
