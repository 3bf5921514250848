"""The rules of team play, on points that are staged step by step."""

import numpy as np
import pytest

from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.state import State
from scrim.report.estimates import Estimate
from scrim.report.team_stats import TeamStats
from scrim.report.traces import Trace
from scrim.report.weaknesses import LABELS, diagnose

STEPS = 303  # 20 s once the start has settled, so one event is 3 a minute


def point(first=(0, -1000), second=(0, -4000)):
    """The ball rests on the centre spot. Orange's cars stand apart, on their own half."""
    state = State.blank(STEPS + 1, teams_of("2v2"))
    state.tick = 8 * np.arange(STEPS + 1)
    state.cars.position[..., :2] = [first, second, (0, 1000), (0, 4000)]
    return state


def touch(state, car, step):
    state.cars.contacts[step:, car] += 1
    state.cars.touch_tick[step:, car] = state.tick[step]


def figures(state, flipped=False):
    trace, stats = Trace(state.data, state.teams, 0), TeamStats()
    for _ in range(4):
        stats.add(trace.flipped() if flipped else trace, from_kickoff=False)
    return {name: round(estimate.value, 2) for name, estimate in stats.habits().items()}


def test_a_double_commit_takes_two_cars_that_go_for_the_ball_and_counts_once():
    state = point((0, -500), (100, -500))
    state.cars.velocity[:, 0, 1] = 1000
    assert figures(state)["double_commits"] == 0
    for steps in (slice(20, 30), slice(35, 40), slice(200, 210)):
        state.cars.velocity[steps, 1, 1] = 1000
    assert figures(state)["double_commits"] == 6
    assert figures(state, flipped=True)["double_commits"] == 0
    state.cars.position[:, 1, 1] = -800
    assert figures(state)["double_commits"] == 0


def test_spacing_and_nobody_back_are_shares_of_the_time():
    state = point((0, 2000), (0, -4000))
    assert (figures(state)["spacing"], figures(state)["nobody_back"]) == (0, 0)
    state.cars.position[4:79, 1, 1] = 600
    assert (figures(state)["spacing"], figures(state)["nobody_back"]) == (0.25, 0.25)
    state.cars.respawn_time[4:154, 1] = 1
    assert (figures(state)["spacing"], figures(state)["nobody_back"]) == (0, 0.5)
    assert figures(state, flipped=True)["nobody_back"] == 0


@pytest.mark.parametrize(
    ("touches", "passes"),
    [
        ([(0, 10), (1, 40), (0, 70)], 6),
        ([(0, 10), (0, 40)], 0),
        ([(0, 10), (2, 20), (1, 40)], 0),
        ([(0, 10), (1, 80)], 0),
        ([(2, 10), (3, 40)], 0),
    ],
)
def test_a_pass_is_the_next_touch_soon_and_a_team_mates(touches, passes):
    state = point()
    for car, step in touches:
        touch(state, car, step)
    assert figures(state)["passes"] == passes


def test_contacts_that_run_on_are_one_touch_in_the_air():
    state = point()
    state.ball.position[:200, 2], state.cars.on_ground[50:] = 600, 0
    for step in (10, 60, 61, 62, 100, 250):
        touch(state, 0, step)
    assert figures(state)["air_touches"] == 3, "two touches, in 40 s of its cars' time"


def test_team_weaknesses_are_ranked_with_the_others():
    def pair(own, other):
        return tuple(Estimate(value, 0.9 * value, 1.1 * value, 100) for value in (own, other))

    measures = dict.fromkeys(LABELS, pair(0.7, 0.7))
    measures |= dict.fromkeys(("boost_used", "kickoff_run", "jumps"), pair(1000, 1000))
    measures |= {"double_commits": pair(5, 1), "passes": pair(0.3, 1.3)}
    measures |= {"cause/own_goal": pair(0.3, 0.05)}
    found = [weakness.name for weakness in diagnose(measures, False) if weakness.clear]
    assert found == ["double_commits", "own_goals", "passes"]
