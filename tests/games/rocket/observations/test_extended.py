import numpy as np
from pytest import approx

from scrim.games.rocket import field
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.observations.extended import LENGTH
from scrim.games.rocket.observations.relative import RelativeObservation
from scrim.games.rocket.prediction import ball_path, seconds_to_land
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm


def extension(state):
    return RelativeObservation(extended=True).build(state)[..., -37:]


def test_the_predicted_path_stays_near_the_real_one(engine):
    game = RocketLeague(RocketSettings(engine=engine, starts={"random": 1}, modes={"1v0": 1}))
    matches = game.episodes("1v0", 128, seed=0, steps=0)
    ball, times = matches.state.ball, np.array([0.4, 0.9, 1.8])
    path, start, errors = ball_path(ball, times), ball.position.copy(), []
    for index, ticks in enumerate((48, 60, 108)):
        matches.step(ticks)
        errors.append(np.median(norm(ball.position - path[:, index])))
    assert np.less(errors, [40, 200, 450]).all()
    assert np.median(norm(ball.position - start)) > 1000


def test_a_dropped_ball_lands_when_gravity_says():
    state = State.blank(1, np.arange(2))
    state.ball.position[:, 2] = field.BALL_RADIUS + field.GRAVITY * 2
    assert seconds_to_land(state.ball) == approx([2])


def test_the_nearest_pad_is_passed_over_while_it_is_gone():
    state = State.blank(2, np.arange(2))
    state.cars.position[:, 0, :2] = 3000, 100
    state.pads[1, norm(field.PAD_POSITIONS - [3584, 0, 73]).argmin()] = 8
    assert extension(state)[:, 0, 19:21] * LENGTH == approx(
        np.array([[584, -100], [72, 3996]]), abs=1
    )


def test_bearings_give_the_own_goal_and_the_nearest_opponents_race():
    state = State.blank(1, np.array([0, 1, 1]))
    state.cars.position[0, :, :] = [[0, -1000, 93], [0, 3000, 93], [2300, 0, 93]]
    state.cars.velocity[0, 2, 0] = -1150
    blue = extension(state)[0, 0, 25:32]
    assert blue[1] == approx((1000 - field.BACK_WALL_Y) / LENGTH / 2)
    assert blue[5:] == approx([1, 0.5], abs=1e-3)
