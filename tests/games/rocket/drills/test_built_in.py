"""The built-in drills: their starts, their difficulty and their tests of success."""

import numpy as np
import pytest

from scrim.games.rocket.drills import DRILLS
from scrim.games.rocket.drills.attempts import as_in_a_match, set_up
from scrim.games.rocket.drills.drill import Judge
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.shots import goal_ahead
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.state import State
from scrim.report.drills import run_drill
from tests.games.rocket.staging import ONE, place, scene, staged


def attempts(name, difficulty, mode="1v0", count=48):
    levels, rng = np.broadcast_to(difficulty, count), np.random.default_rng(0)
    return set_up(name, DRILLS[name], teams_of(mode), levels, rng)


@pytest.mark.parametrize("name", DRILLS)
def test_every_difficulty_is_playable_on_the_field_for_either_side(name):
    state, left_out = attempts(name, np.linspace(0, 1, 24), "2v2", 24)
    state.cars.drill[:, 0] = 1
    as_in_a_match(state, left_out, np.random.default_rng(0))
    assert set(state.teams[state.cars.drill.argmax(axis=1)]) == {0, 1}
    axes = state.cars.axes
    np.testing.assert_allclose(axes @ axes.swapaxes(-1, -2) - np.eye(3), 0, atol=1e-5)
    np.testing.assert_allclose(np.linalg.det(axes), 1, atol=1e-5)
    assert np.linalg.norm(state.to_ball, axis=-1).min() > 120
    matches = staged(state)
    matches.step(30)
    assert not matches.check_done().broken.any()
    assert (abs(matches.state.cars.position - [0, 0, 1022]) < [4096, 6000, 1022]).all()


def test_an_attempt_that_is_given_to_orange_is_the_same_from_its_seat():
    state, left_out = attempts("saves", 1.0, "1v1")
    state.cars.drill[:, 0] = 1
    game = RocketLeague(RocketSettings())
    before = game.observe_states("1v1", state.data)[::2]
    as_in_a_match(state, left_out, np.random.default_rng(0))
    after = game.observe_states("1v1", state.data)[state.cars.drill.ravel() > 0]
    np.testing.assert_allclose(after, before, atol=1e-5)
    assert set(goal_ahead(state.ball)) == {-1, 1}


@pytest.mark.parametrize(
    ("name", "start"),
    [("shots", "shot"), ("saves", "goalie"), ("aerials", "aerial"), ("walls", "wall")],
)
def test_at_full_difficulty_it_is_the_start_of_the_same_skill(name, start):
    STARTS[start](plain := State.blank(48, teams_of("1v0")), np.random.default_rng(0))
    np.testing.assert_allclose(attempts(name, 1.0)[0].data, plain.data, atol=1e-2)


class Rushing:
    tick_skip = 8

    def act(self, matches, seats):
        matches.control(seats, np.array([[1, 0, 0, 0, 0, 0, 1, 0]]))


@pytest.mark.parametrize("name", ["aerials", "shots", "recovery"])
def test_a_car_that_only_boosts_passes_far_more_easy_attempts(name):
    game = RocketLeague(RocketSettings())
    easy, hard = (
        run_drill(DRILLS[name], Rushing(), game.points("1v0", state.data, 0))[0].mean()
        for state, _ in (attempts(name, 0.0), attempts(name, 1.0))
    )
    assert easy > hard + 0.2


def judged(name, before, **changes):
    """Whether the first car's attempt ends, and whether as a success."""
    judge, now = Judge(name, DRILLS[name]), before.copy()
    judge.reset(before, ONE)
    for key, value in changes.items():
        owner, _, field = key.partition("_")
        setattr({"ball": now.ball, "car": now.cars, "match": now}[owner], field, value)
    return [bool(flags[0, 0]) for flags in judge(now.since(before))]


GOES_ON, FAILS, SUCCEEDS = [False, False], [True, False], [True, True]


def test_what_counts_as_a_success():
    flying = place(scene("1v0", (0, 0, 700)), 0, (0, 0, 560))
    assert judged("aerials", flying) == GOES_ON
    assert judged("aerials", flying, car_contacts=1) == SUCCEEDS
    assert judged("aerials", flying, car_contacts=1, car_on_ground=1) == GOES_ON  # on a wall
    assert judged("aerials", flying, ball_position=[0, 0, 200], ball_velocity=-500) == FAILS
    assert judged("aerials", flying, match_tick=360) == FAILS

    assert judged("saves", flying, match_tick=480) == SUCCEEDS
    assert judged("saves", flying, match_goal=-1) == FAILS
    assert judged("walls", flying, match_goal=1) == SUCCEEDS
    assert judged("walls", flying, match_goal=-1) == FAILS

    waiting = place(scene("1v0"), 0, (0, -4600))
    hit = {"car_contacts": 1, "ball_position": [0, 30, 95]}
    assert judged("kickoffs", waiting, car_touch_tick=300, **hit) == SUCCEEDS
    assert judged("kickoffs", waiting, car_touch_tick=340, **hit) == FAILS

    carrying = place(scene("1v0", (0, 0, 150)), 0, (0, 0))
    assert judged("dribbles", carrying, match_tick=300) == SUCCEEDS
    assert judged("dribbles", carrying, ball_position=[150, 0, 100]) == FAILS
    flung = {"car_contacts": 1, "ball_velocity": [600, 0, 300]}
    assert judged("flicks", carrying, **flung) == GOES_ON
    assert judged("flicks", carrying, car_has_flipped=1, **flung) == SUCCEEDS
