import json

import numpy as np
import pytest
from pytest import approx

import scrim
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.kickoff import PLACES
from scrim.games.rocket.state import State
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.rocket import save_states
from tests.games.rocket.staging import place, scene

GAME = RocketLeague(RocketSettings())
NORTH = np.pi / 2


def match(cli, *arguments):
    return json.loads(cli("match", *arguments, "--json").out)


def test_each_start_is_played_from_both_sides_to_the_first_goal(cli, engine):
    save_states("in.npz", scene(ball=(0, 5000, 100), ball_velocity=(0, 1000, 0)))
    result = match(cli, "idle", "random", "--starts", "in.npz", "--points", 2, "--engine", engine)
    assert (result["goals"], result["share"], result["points"]) == ([1, 1], 0.5, 2)
    assert result["box"][0]["seconds"] < 1


def test_a_point_with_no_goal_lasts_40_seconds(cli):
    result = match(cli, "idle", "idle", "--starts", "kickoff", "--points", 2)
    assert (result["draws"], result["share"], result["box"][0]["seconds"]) == (2, None, 80)


def test_a_start_that_is_played_again_is_no_new_sample(cli):
    save_states("one.npz", place(scene(ball=(0, 4500, 93)), 0, (0, 3800), NORTH, 1000))
    few, many = (
        match(cli, "chaser", "idle", "--starts", "one.npz", "--points", n) for n in (2, 20)
    )
    assert sum(many["goals"]) >= 10
    assert many["share_interval"] == approx(few["share_interval"], abs=0.05)


def test_a_file_that_lacks_the_mode_is_refused(cli):
    save_states("duels.npz", scene())
    refusal = cli("match", "idle", "chaser", "--starts", "duels.npz", "--mode", "2v2", code=2)
    assert "duels.npz has no states of 2v2" in refusal.err


def test_the_box_score_credits_each_player_with_what_it_did():
    state = place(scene(ball=(0, 4000, 93)), 0, (0, 3400), NORTH, 1000, boost=100)
    matches, box = GAME.points("1v1", state.data, 0), GAME.box_score()
    box.follow(matches, np.array([[False, True]]))
    for step in range(100):
        flip = [0, 0, -1, 0, 0, step in (0, 2), 0, 0]
        matches.control(np.arange(2), np.array([[1, 0, 0, 0, 0, 0, 1, 0], flip]))
        matches.step(8)
        matches.check_done()
    flipper, striker = box.summary()
    events = ["shots", "saves", "touches", "demolitions", "flips"]
    assert [striker[key] for key in events] == [1, 0, 1, 0, 0]
    assert [flipper[key] for key in events] == [0, 0, 0, 0, 1]
    assert (flipper["empty_tank"], striker["empty_tank"], flipper["boost"]) == (1, 0, 0)
    assert flipper["on_ground"] < 0.3 < striker["on_ground"]
    assert flipper["speed"] < 1000 < striker["speed"]
    assert 0.5 < striker["seconds"] < 1.5, "it stops counting at the goal"


@pytest.mark.parametrize(("height", "air_touches"), [(900, 1), (400, 0)])
def test_an_air_touch_is_one_unbroken_contact_above_500_uu(height, air_touches):
    state = place(scene(ball=(0, 0, height)), 0, (0, -200), NORTH, 800, boost=100)
    state.cars.position[0, 0, 2], state.cars.on_ground[0, 0] = height, 0
    state.ball.velocity[:, 2] = 1  # a ball at rest would sleep
    matches, box = GAME.points("1v1", state.data, 0), GAME.box_score()
    box.follow(matches, np.array([[True, False]]))
    for _ in range(60):
        matches.step(1)
        matches.check_done()
    flyer, other = box.summary()
    assert (flyer["touches"], flyer["air_touches"], other["air_touches"]) == (1, air_touches, 0)
    assert flyer["air_touches_per_minute"] == approx(air_touches * 120)


@pytest.mark.parametrize("mode", ["1v1", "2v2", "3v3", "4v4", "2v1"])
def test_open_play_has_distinct_states_in_every_mode(mode):
    state = State(GAME.point_starts(mode, "open", 256, seed=0), teams_of(mode))
    assert len(np.unique(state.data, axis=0)) == 256
    assert abs(state.ball.position[:, 1]).max() <= 3800
    assert not state.cars.demolished.any()
    assert abs(state.cars.velocity).mean() > 300


def test_kickoffs_vary_by_up_to_60_uu_and_4_degrees():
    cars = GAME.full_games("1v1", 100, seed=0).state.cars
    gaps = np.linalg.norm(cars.position[:, 0, None, :2] - PLACES[:, :2], axis=-1)
    yaw = np.arctan2(cars.forward[:, 0, 1], cars.forward[:, 0, 0])
    assert 50 < gaps.min(axis=1).max() <= 60.01
    assert 3.5 < np.degrees(abs(yaw - PLACES[gaps.argmin(axis=1), 2])).max() <= 4.01


def test_a_watcher_sees_every_point_begin_and_end():
    class Ends(list):
        def begin(self, series):
            self.starts = series.games.state.data.copy()

        def after_step(self, series, finished):
            self.extend(finished.tolist())

    players = [resolve_player("chaser"), resolve_player("idle")]
    config = MatchConfig.choose(players, "2v2", None, "auto", 0.0, points=6)
    config.play(*players, 0, watchers=[ends := Ends()])
    assert sorted(ends) == list(range(6))
    assert np.array_equal(ends.starts[::2], ends.starts[1::2])


def test_a_tournament_of_points_gives_shares(cli):
    result = json.loads(cli("tournament", "idle", "chaser", "--points", 40, "--json").out)
    assert result["share"][1][0] == approx(1 - result["share"][0][1], abs=1e-3)
    assert result["share_interval"][1][0][0] > 0.5


def test_another_game_has_a_share_and_an_empty_box_score():
    result = scrim.match("aimer", "idle", games=6)
    assert (result["share"], result["box"]) == (1, [{}, {}])
