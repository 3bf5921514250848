"""Drills: one car and the ball, from the starts that train each skill."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.protocol import Player
from scrim.games.rocket.field import BACK_WALL_Y, TICKS_PER_SECOND
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.games.rocket.state import CARS_AT, State
from scrim.games.rocket.vectors import attitude, dot
from scrim.players.stepper import Stepper
from scrim.report.causes import AIR_Z

RECOVERED_SPEED = 900
PARKED_Y = BACK_WALL_Y + 550  # deep in a net, where a car stops no shot


def _touched(state: State) -> Flags:
    return state.touched[:, 0]


def _touched_in_the_air(state: State) -> Flags:
    flying = (state.cars.on_ground[:, 0] == 0) & (state.ball.position[:, 2] > AIR_Z)
    return np.asarray(_touched(state) & flying)


def _driving(state: State) -> Flags:
    speed = abs(dot(state.cars.velocity[:, 0], state.cars.forward[:, 0]))
    return np.asarray((state.cars.on_ground[:, 0] > 0) & (speed > RECOVERED_SPEED))


@dataclass(frozen=True)
class Drill:
    start: str
    seconds: float
    task: str
    event: Callable[[State], Flags] = _touched  # to watch for
    # From whether that happened, and the goal: 1 if it scored, −1 if it conceded.
    success: Callable[[Flags, Ints], Flags] = lambda happened, _: happened


DRILLS = {
    "shots": Drill("shot", 6, "score on an empty goal in 6 s", success=lambda _, goal: goal > 0),
    "saves": Drill("goalie", 4, "keep a shot out of its goal", success=lambda _, goal: goal >= 0),
    "aerials": Drill("aerial", 3, "hit a high ball from the air in 3 s", _touched_in_the_air),
    "walls": Drill("wall", 8, "score from a ball on the wall in 8 s", success=lambda _, g: g > 0),
    "recovery": Drill("tumbling", 2.5, "land from a tumble and drive off in 2.5 s", _driving),
}


def drill_starts(drill: Drill, teams: Ints, count: int, rng: np.random.Generator) -> Floats:
    """The drill is the first car's. A policy may need to see the others, so they are parked."""
    alone = State(StartSampler({drill.start: 1.0}, teams[:1], rng).sample(count, 0), teams[:1])
    state = State.blank(count, teams)
    state.data[:, :CARS_AT] = alone.data[:, :CARS_AT]
    state.cars.position[..., 0] = np.linspace(-600, 600, len(teams))
    state.cars.position[..., 1] = PARKED_Y
    state.cars.axes[:] = attitude(np.array(-np.pi / 2))
    if drill.start == "goalie":  # as if it had just shot
        state.cars.position[:, -1, :2] = state.ball.position[:, :2] + [0, 400]
    state.cars.data[:, 0] = alone.cars.data[:, 0]
    return state.data


def run_drill(
    drill: Drill, player: Player[RocketMatches], points: RocketMatches
) -> tuple[Flags, Flags]:
    """For each of the points, whether the player succeeded, and whether the event happened."""
    happened = np.zeros(points.count, bool)

    def watch(state: State, ticks: int, playing: Flags) -> None:
        happened[drill.event(state) & playing] = True

    points.listeners.append(watch)
    stepper = Stepper(points)
    for point in range(points.count):
        stepper.seat(point, ["player", *["parked"] * (len(points.teams) - 1)])
    for _ in range(round(drill.seconds * TICKS_PER_SECOND / player.tick_skip)):
        stepper.play({"player": player}, player.tick_skip)
        dones = points.check_done()
        for point in np.flatnonzero(dones.over).tolist():
            stepper.seat(point, ())
    return drill.success(happened, dones.score @ [1, -1]), happened
