import numpy as np
import pytest

from scrim.games.rocket.clock import abandoned, run_clock
from scrim.games.rocket.matches import FullGames
from scrim.games.rocket.settings import RocketSettings
from tests.games.rocket.staging import ONE, scene

SECOND = 120


def clock_at(seconds_left, team_size=1):
    state = scene(f"{team_size}v{team_size}")
    state.seconds_left = seconds_left
    return state


def run(state, score, height=500, rising=0, goal=0, untouched=0, ticks=8):
    """What follows: "over", "kickoff" or "play"."""
    state.ball.position, state.ball.velocity = (10, 10, height), (0, 0, rising)
    state.goal, state.score = goal, score
    won, overtime = run_clock(state, ticks)
    over = won | abandoned(state, np.array([untouched * SECOND]))
    return "over" if over[0] else "kickoff" if overtime[0] or goal else "play"


def test_the_clock_waits_at_kickoff_until_the_ball_moves():
    run_clock(state := scene(), 8)
    assert state.seconds_left[0] == 300
    run(state, [0, 0])
    assert state.seconds_left[0] == pytest.approx(300 - 8 / SECOND)


@pytest.mark.parametrize(
    ("left", "score", "ball", "then"),
    [
        (0, [1, 0], {"height": 500}, "play"),
        (0, [1, 0], {"height": 110}, "over"),
        (0, [1, 0], {"height": 150, "rising": 1200}, "over"),  # it bounced between two looks
        (0, [2, 0], {"goal": 1}, "over"),
        (0, [1, 1], {"goal": -1}, "kickoff"),
        (0, [1, 1], {"height": 100}, "kickoff"),
        (100, [0, 0], {"untouched": 59}, "play"),
        (100, [0, 0], {"untouched": 60}, "over"),
    ],
)
def test_what_follows_by_the_rules(left, score, ball, then):
    assert run(clock_at(left), score, **ball) == then


@pytest.mark.parametrize(
    ("left", "lead", "team_size", "then"),
    [(29, 3, 1, "over"), (31, 3, 1, "play"), (5, 2, 1, "play"), (119, 4, 3, "over")],
)
def test_a_hopeless_side_forfeits(left, lead, team_size, then):
    assert run(clock_at(left, team_size), [1, 1 + lead]) == then


@pytest.mark.parametrize("ending", [{"score": [2, 1], "goal": 1}, {"score": [1, 1], "ticks": 200}])
def test_overtime_ends_with_a_goal_or_after_five_minutes(ending):
    clock = clock_at(0)
    assert run(clock, [1, 1], height=100) == "kickoff"
    assert run(clock, [1, 1], height=100, ticks=299 * SECOND) == "play"
    assert run(clock, **ending) == "over"


def test_a_goal_in_a_full_game_is_counted_and_followed_by_a_kickoff(engine):
    games = FullGames(RocketSettings(engine=engine), "1v1", 1, seed=0)
    games.load(ONE, scene(ball=(0, -5200, 300), ball_velocity=(0, -2000, 0)).data)
    games.step(8)
    dones = games.check_done()
    assert (dones.score.tolist(), dones.over[0]) == ([[0, 1]], False)
    assert not games.state.ball.position[0, :2].any()
    assert games.age[0] == 0
