"""Starts, endings and observations."""

import numpy as np
import pytest
from pytest import approx

from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.observations.relative import OTHER_SIZE, OWN_SIZE, RelativeObservation
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm
from tests.games.rocket.staging import place, scene, staged


def dealt(weights, mode="1v1", count=1000, steps=0):
    teams = teams_of(mode)
    return State(StartSampler(weights, teams, np.random.default_rng(0)).sample(count, steps), teams)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("mode", ["1v0", "0v2", "3v1", "4v4"])
def test_a_start_keeps_cars_apart_and_on_the_field(start, mode):
    cars = dealt({start: 1}, mode).cars
    gaps = norm(cars.position[:, :, None] - cars.position[:, None])
    assert (gaps + 1000 * np.eye(gaps.shape[1]) > 200).all()
    assert (abs(cars.position) < [4080, 5110, 2000]).all()
    assert abs(np.cross(cars.forward, cars.right) - cars.up).max() < 1e-5


def test_a_kickoff_is_the_same_for_both_teams():
    state = dealt({"kickoff": 1}, "3v3")
    seen = state.cars.vectors * state.team_frame[:, None]
    assert abs(seen[:, :3] - seen[:, 3:]).max() < 1e-5
    assert (seen[:, :, 0, 1] < 0).all()


@pytest.mark.parametrize(("steps", "share"), [(0, 0.75), (100, 0.0)])
def test_starts_are_mixed_by_weight(steps, share):
    state = dealt({"kickoff": [[0, 3], [100, 0]], "random": 1}, steps=steps)
    assert (state.ball.position[:, 0] == 0).mean() == approx(share, abs=0.04)


def steps_until_over(matches):
    for step in range(1, 1000):
        matches.step(8)
        if (dones := matches.check_done()).over[0]:
            return step, dones.terminated[0], dones.truncated[0]
    return None


@pytest.mark.parametrize("limit", ["no_touch_seconds", "time_limit_seconds"])
def test_a_limit_cuts_the_episode_off_and_does_not_end_it(limit):
    assert steps_until_over(staged(scene(), endings={limit: 2})) == (30, False, True)


def test_a_touch_restarts_the_no_touch_limit():
    state = place(scene(), 0, (-1000, 0), speed=1400)
    assert steps_until_over(staged(state, endings={"no_touch_seconds": 2}))[0] > 38


def test_a_goal_on_the_last_step_is_an_ending():
    state = scene(ball=(0, 5200, 300), ball_velocity=(0, 2000, 0))
    assert steps_until_over(staged(state, endings={"time_limit_seconds": 0.01})) == (1, True, False)


@pytest.mark.parametrize("name", ["default", "relative"])
def test_every_mode_is_padded_to_one_size(name, engine):
    modes = dict.fromkeys(["1v1", "2v2", "3v3", "1v0", "0v2", "3v1"], 1)
    game = RocketLeague(RocketSettings(engine=engine, modes=modes, observation=name))
    for mode in modes:
        observations = game.observe(game.episodes(mode, 2, seed=0, steps=0))
        assert observations.shape == (2 * len(teams_of(mode)), game.observation_space.size)
        assert observations.dtype == np.float32


@pytest.mark.parametrize("name", ["default", "relative"])
def test_orange_sees_what_blue_would_in_its_place(name):
    observation = RocketSettings(modes={"2v2": 1}, observation=name).observation
    state = dealt({"random": 1}, "2v2", count=20)
    state.pads = np.random.default_rng(0).uniform(0, 10, state.pads.shape)
    turned = state.copy()
    turned.cars.data[:] = state.cars.data[:, [2, 3, 0, 1]]
    turned.cars.vectors[..., :2] *= -1
    turned.data[:, :9] *= np.tile([-1, -1, 1], 3)
    turned.pads = state.pads[:, ::-1]
    assert abs(observation.build(turned)[:, 2:] - observation.build(state)[:, :2]).max() < 1e-5


def test_the_relative_observation_is_in_the_cars_frame_with_the_nearest_first():
    state = place(scene("1v2", ball=(0, 1000, 17)), 0, (0, 0), yaw=np.pi / 2)
    place(place(state, 1, (0, -2300)), 2, (-230, 0))
    seen = RelativeObservation(team_size=2).build(state)[0, 0]
    mate, nearest, farthest = seen[OWN_SIZE:].reshape(3, OTHER_SIZE)
    assert seen[:3] == approx([1, 0, 0], abs=1e-6)  # the ball is dead ahead
    assert not mate.any()
    assert nearest[:3] == approx([0, 0.1, 0], abs=1e-6)
    assert farthest[:3] == approx([-1, 0, 0], abs=1e-6)


def test_ordered_by_the_ball_the_first_opponent_is_the_one_who_will_be_nearest_to_it():
    def first_opponents_y(state):
        seen = RelativeObservation(order="ball").build(state)[0, 0]
        return seen[OWN_SIZE] * 2300

    state = place(scene("1v2", ball=(0, 2000, 17)), 0, (0, 0), yaw=np.pi / 2)
    place(place(state, 1, (0, 1000)), 2, (0, 2800))
    assert first_opponents_y(state) == approx(2800)
    assert first_opponents_y(place(state, 1, (0, 1000), np.pi / 2, speed=2000)) == approx(1000)
    state.cars.respawn_time[0, 1] = 2
    assert first_opponents_y(state) == approx(2800)
