"""The drills as tests: at full difficulty, with one car playing and the others standing still."""

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.protocol import Player
from scrim.games.rocket.drills.attempts import park, set_up
from scrim.games.rocket.drills.drill import Drill, Judge
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import State
from scrim.players.stepper import Stepper


def drill_starts(drill: Drill, teams: Ints, count: int, rng: np.random.Generator) -> Floats:
    """A policy may need to see the cars that the start leaves out, so they are parked."""
    state, left_out = set_up(drill.task, drill, teams, np.ones(count), rng)
    park(state, left_out)
    return state.data


def run_drill(
    drill: Drill, player: Player[RocketMatches], points: RocketMatches
) -> tuple[Flags, Flags]:
    """For each of the points, whether the player succeeded, and whether it touched the ball."""
    judge, trying = Judge(drill.task, drill), np.ones(points.count, bool)
    judge.reset(points.state, trying)
    successes, touches = np.zeros((2, points.count), bool)

    def watch(state: State, ticks: int, playing: Flags) -> None:
        ended, succeeded = judge(state)
        successes[trying & succeeded[:, 0]] = touches[trying & state.touched[:, 0]] = True
        trying[ended[:, 0] | ~playing] = False

    points.listeners.append(watch)
    stepper = Stepper(points)
    while trying.any():
        for point, seated in enumerate(trying.tolist()):
            stepper.seat(point, ["player", *["parked"] * (len(points.teams) - 1)] * seated)
        stepper.play({"player": player}, player.tick_skip)
        points.check_done()
    return successes, touches
