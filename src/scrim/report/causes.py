"""Why a goal was conceded. Each goal gets the first cause in `CAUSES` that fits it."""

from dataclasses import dataclass

import numpy as np

from scrim.games.rocket.field import BACK_WALL_Y
from scrim.games.rocket.shots import goal_ahead
from scrim.games.rocket.vectors import dot, norm, unit
from scrim.report.traces import Trace

KICKOFF_SECONDS = 8.0
CONTEST_SECONDS = 0.3  # touches this close together are one 50/50
AIR_Z = 300  # a ball above this cannot be hit from a low jump
CHALLENGE_SECONDS, CHALLENGE_DISTANCE = 1.5, 400
LOW_BOOST = 10
COVER_COSINE = 0.7  # a defender within about 45° of the line from the ball to the goal covers it
OWN_GOAL = np.array([0, -BACK_WALL_Y, 0], np.float32)

# Each cause's title, and its rule in words.
CAUSES = {
    "kickoff": ("Lost kickoff", f"The goal came within {KICKOFF_SECONDS:.0f} s of a kickoff."),
    "own_goal": ("Own goal", "Its own touch, with no opponent on the ball, sent the ball in."),
    "air": ("Shot from the air", f"The scorer was in the air, and the ball over {AIR_Z} uu high."),
    "challenge": (
        "Beaten to a challenge",
        "It went to the ball from its own side just before the shot, and did not win it.",
    ),
    "no_boost": ("No boost", f"It had under {LOW_BOOST} boost from the shot to the goal."),
    "position": ("Out of position", "At the shot, it was not between the ball and its goal."),
    "other": ("Other", "It was in place and missed the save, or the start left it no chance."),
}


@dataclass(frozen=True)
class ConcededGoal:
    cause: str
    shot: int  # the step of the touch that decided it, or 0 if the ball went in untouched


def explain(trace: Trace, from_kickoff: bool) -> ConcededGoal:
    """For a trace that ends with blue conceding."""
    state, seconds, blue = trace.state, trace.seconds, trace.teams == 0
    attacks = state.touched[:, ~blue].any(axis=1)
    # A touch of a ball that was going in anyway is a failed save, and decides nothing.
    blunders = state.touched[:, blue].any(axis=1) & (goal_ahead(state.previous.ball) >= 0)
    shot = int(np.flatnonzero(attacks | blunders).max(initial=0))
    since_shot = seconds - seconds[shot]

    in_air = state.touched[shot] & ~blue & (state.cars.on_ground[shot] == 0)
    to_goal = unit((OWN_GOAL - state.ball.position) * [1, 1, 0])[:, None]
    to_cars = -state.to_ball[:, blue]
    alive = ~state.cars.demolished[:, blue]
    goal_side = np.where(alive, dot(unit(to_cars * [1, 1, 0]), to_goal), -1)  # a cosine
    challenging = (goal_side > 0) & (norm(to_cars) < CHALLENGE_DISTANCE)
    last_defender = norm(state.cars.position[shot, blue] - OWN_GOAL).argmin()

    fits = {
        "kickoff": from_kickoff and seconds[-1] <= KICKOFF_SECONDS,
        "own_goal": blunders[shot] and not attacks[abs(since_shot) <= CONTEST_SECONDS].any(),
        "air": in_air.any() and state.ball.position[shot, 2] > AIR_Z,
        "challenge": challenging[(since_shot >= -CHALLENGE_SECONDS) & (since_shot <= 0)].any(),
        "no_boost": state.cars.boost[shot:, last_defender].mean() < LOW_BOOST,
        "position": goal_side[shot].max() < COVER_COSINE,
    }
    # With no touch at all, the start decided the point.
    cause = next((name for name, fit in fits.items() if fit and shot), "other")
    return ConcededGoal(cause, shot)
