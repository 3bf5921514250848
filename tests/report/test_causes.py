"""The cause that a conceded goal is given."""

import numpy as np
import pytest

from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.state import State
from scrim.report.causes import explain
from scrim.report.traces import Trace

STEPS, SHOT = 150, 135
BLUE, ORANGE = 0, 1
IN_GOAL, BY_THE_BALL, UPFIELD = (0, -5000, 17), (0, -3200, 17), (0, 0, 17)


def goal(defender=IN_GOAL, boost=50, touches=((ORANGE, SHOT),), height=93, start=0):
    """A ball rests before blue's goal, and after 9 s is sent in."""
    state = State.blank(STEPS, teams_of("1v1"))
    state.tick = 8 * np.arange(STEPS)
    state.ball.position = [0, -3000, height]
    state.ball.velocity[SHOT:, 1] = -2200
    state.ball.position[SHOT:, 1] -= 2200 / 15 * np.arange(STEPS - SHOT)
    state.cars.position = [defender, (0, -2850, height - 76)]
    state.cars.on_ground[:, ORANGE] = height < 100
    state.cars.boost = boost
    for car, step in touches:
        state.cars.contacts[step:, car] += 1
    state.tick -= 8 * start
    return Trace(state.data[start:], state.teams, -1)


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        (goal(), "other"),
        (goal(UPFIELD), "position"),
        (goal((3000, -3500, 17)), "position"),
        (goal(UPFIELD, boost=0), "no_boost"),
        (goal(BY_THE_BALL), "challenge"),
        (goal(height=600), "air"),
        (goal(touches=[(ORANGE, 30), (BLUE, SHOT)]), "own_goal"),
        (goal(BY_THE_BALL, touches=[(ORANGE, SHOT - 1), (BLUE, SHOT)]), "challenge"),
        (goal(touches=[(ORANGE, SHOT), (BLUE, SHOT + 10)]), "other"),  # a failed save
    ],
)
def test_a_goal_gets_the_cause_that_fits(trace, cause):
    found = explain(trace, from_kickoff=False)
    assert (found.cause, found.shot) == (cause, SHOT)


def test_a_kickoff_is_blamed_only_for_a_quick_goal():
    assert explain(goal(UPFIELD, start=60), from_kickoff=True).cause == "kickoff"
    assert explain(goal(UPFIELD, start=60), from_kickoff=False).cause == "position"
    assert explain(goal(UPFIELD), from_kickoff=True).cause == "position"


def test_a_ball_that_goes_in_untouched_is_nobodys_fault():
    assert explain(goal(UPFIELD, touches=[]), from_kickoff=False).cause == "other"


def test_a_flipped_trace_is_the_other_teams_view():
    teams = teams_of("2v2")
    rows = np.random.default_rng(0).random(State.blank(3, teams).data.shape, np.float32)
    trace = Trace(rows, teams, 1)
    state, flipped = trace.state, trace.flipped()
    assert flipped.goal == -1
    np.testing.assert_array_equal(flipped.state.to_ball[:, :2], state.to_ball[:, 2:] * [-1, -1, 1])
    np.testing.assert_array_equal(flipped.state.team_pads[:, 0], state.team_pads[:, 2])
    np.testing.assert_array_equal(flipped.flipped().rows, rows)
