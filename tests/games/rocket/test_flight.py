"""The predicted path of the ball, against the engines."""

import numpy as np
import pytest
from pytest import approx

from scrim.games.rocket.field import GOAL_LINE_Y, GRAVITY
from scrim.games.rocket.starts.points import point_starts
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm
from tests.games.rocket.staging import hold, scene, staged

ALONE = np.array([0])


def test_the_error_in_open_play_is_within_the_manuals(engine):
    state = State(point_starts("open", ALONE, 100, np.random.default_rng(0)), ALONE)
    state.cars.respawn_time = 9
    path, matches = state.predict_ball([1, 2]).position, staged(state, engine)
    for second, most in enumerate([20, 100]):
        matches.step(120)
        errors = norm(path[:, second] - matches.state.ball.position)
        assert np.median(errors) < 10
        assert np.percentile(errors, 85) < most


@pytest.mark.parametrize(
    ("position", "velocity", "gravity", "within"),
    [
        ((0, 0, 93.15), (0, 0, 0), 1, 1),  # at rest
        ((0, 0, 900), (300, 0, 500), 0.2, 5),
        ((3000, 0, 93.15), (1500, 0, 0), 1, 100),  # up the wall
        ((-2500, -3500, 900), (-1000, -1500, 300), 1, 60),  # off a corner
    ],
)
def test_it_follows_the_ball(position, velocity, gravity, within):
    state = scene("1v0", position, velocity)
    state.gravity = gravity
    predicted, real = state.predict_ball(1), hold(staged(state), 120).ball
    assert norm(predicted.position[:, 0] - real.position) < within
    assert norm(predicted.velocity[:, 0] - real.velocity) < 3 * within


def test_it_mostly_knows_which_shots_around_the_frame_go_in():
    state, rng = State.blank(200, ALONE), np.random.default_rng(0)
    state.cars.respawn_time = 9
    state.ball.position = rng.uniform([-2500, 3000, 100], [2500, 4300, 700], (200, 3))
    targets = rng.uniform([-1100, 5120, 100], [1100, 5120, 800], (200, 3))
    state.ball.velocity = targets - state.ball.position + [0, 0, GRAVITY / 2]
    (matches := staged(state)).step(180)
    predicted = state.predict_ball(1.5).position[:, 0, 1] > GOAL_LINE_Y
    assert np.mean(predicted == matches.check_done().terminated) > 0.8


def test_the_ball_stays_in_a_goal_and_times_may_be_in_any_order():
    path = scene(ball=(0, 4500, 300), ball_velocity=(0, 2000, 0)).predict_ball([3, 0, 1]).position
    assert path[0, :, 1] == approx([5300, 4500, 5300], abs=80)


@pytest.mark.parametrize("seconds", [-1, 120, np.nan, [[1]]])
def test_times_out_of_range_are_refused(seconds):
    with pytest.raises(ValueError, match="from 0 to 10 seconds"):
        scene().predict_ball(seconds)
