"""One suite of behaviour for both engines."""

import numpy as np
import pytest
from pytest import approx

from scrim.games.rocket import field
from scrim.games.rocket.actions import table_90
from scrim.games.rocket.engines import choose_engine
from scrim.games.rocket.matches import Episodes
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm
from tests.games.rocket.staging import ONE, hold, place, scene, staged

NORTH = np.pi / 2


def lone_car(engine, position=(-1500, 0), boost=0, speed=0, **settings):
    return staged(place(scene("1v0"), 0, position, NORTH, speed, boost), engine, **settings)


def test_auto_takes_the_native_engine():
    assert choose_engine("auto") == "native"


def test_a_loaded_state_reads_back(engine):
    state = place(scene("2v1", (100, 200, 900), (1, 2, 3)), 2, (500, 600, 700), 1.0, 800, 41)
    state.ball.spin = (0.1, 0.2, 0.3)
    state.cars.spin[0, 2] = (1, -2, 3)
    for name, value in {"has_jumped": 1, "has_flipped": 1, "flip_time": 0.25}.items():
        getattr(state.cars, name)[0, 2] = value
    state.cars.jump_time[0, 2], state.cars.time_since_jump[0, 2] = 0.1, 0.5
    state.cars.handbrake[0, 1] = 0.5
    state.pads[0, 5], state.cars.hitbox, state.cars.wheel_bits[0, 2] = 3.0, [0, 1, 2], 0
    assert staged(state, engine).state.data == approx(state.data, abs=1e-3)


@pytest.mark.parametrize("throttle", [1, -1])
def test_throttle_moves_a_car_along_its_nose(engine, throttle):
    velocity = hold(lone_car(engine), 60, throttle=throttle).cars.velocity[0, 0]
    assert velocity[1] * throttle > 500
    assert abs(velocity[0]) < 5


@pytest.mark.parametrize(
    ("control", "height", "axis", "toward"),
    [
        ("steer", 17, "forward", "right"),
        ("yaw", 1000, "forward", "right"),
        ("pitch", 1000, "forward", "up"),
        ("roll", 1000, "up", "right"),
    ],
)
def test_each_control_turns_the_car_its_own_way(engine, control, height, axis, toward):
    matches = lone_car(engine, (-1500, 0, height), speed=800)
    before = matches.state.copy()
    after = hold(matches, 30, **{control: 1})
    assert getattr(after.cars, axis)[0, 0] @ getattr(before.cars, toward)[0, 0] > 0.15


def test_spin_is_in_the_worlds_frame(engine):
    spin = hold(lone_car(engine, (0, 1000, 1000)), 20, roll=1).cars.spin[0, 0]
    assert spin / norm(spin) == approx([0, -1, 0], abs=0.01)  # about a nose that points +y


def test_the_ball_falls_under_gravity(engine):
    state = hold(staged(scene(ball=(0, 0, 1500), ball_velocity=(1, 0, 0)), engine), 60)
    assert state.ball.velocity[0, 2] == approx(-field.GRAVITY / 2, rel=0.02)


def test_boost_burns_a_tank_in_three_seconds_and_reaches_supersonic(engine):
    matches = lone_car(engine, (-1300, -4000), boost=100)
    matches.state.pads = 10
    matches.load(ONE, matches.state.data.copy())
    cars = hold(matches, 240, throttle=1, boost=1).cars
    assert cars.boost[0, 0] == approx(100 / 3, abs=1)
    assert cars.boost_time[0, 0] > 0
    assert cars.supersonic[0, 0] == 1


def test_pads_are_in_rlgyms_order_with_their_amounts_and_timers(engine):
    count = len(field.PAD_POSITIONS)
    state = State(scene("1v0").data.repeat(count, axis=0), np.array([0]))
    state.cars.position[:, 0, :2] = field.PAD_POSITIONS[:, :2]
    state.ball.position[:, 0] = 500
    matches = staged(state, engine)
    matches.step(12)
    large = field.PAD_POSITIONS[:, 2] > 72
    assert matches.state.cars.boost[:, 0] == approx(np.where(large, 100, 12))
    assert matches.state.pads == approx(np.diag(np.where(large, 9.9, 3.9)), abs=0.03)


def test_a_pad_comes_back(engine):
    state = scene()
    state.pads[0, 3] = 0.5
    matches = staged(state, engine)
    assert hold(matches, 48).pads[0, 3] == approx(0.1, abs=0.01)
    assert hold(matches, 24).pads[0, 3] == 0


def test_a_jump_starts_the_timers_and_the_flip_runs_out(engine):
    matches = lone_car(engine)
    hold(matches, 8)
    cars = hold(matches, 16, jump=1).cars
    assert (cars.is_jumping, cars.has_jumped, cars.holding_jump, cars.on_ground) == (1, 1, 1, 0)
    assert cars.jump_time[0, 0] == approx(15 / 120, abs=0.01)
    hold(matches, 8, jump=1)
    hold(matches, 60)
    assert cars.time_since_jump[0, 0] == approx(0.5, abs=0.02)
    assert cars.has_flip[0, 0]
    assert not hold(matches, 96).cars.has_flip[0, 0]


@pytest.mark.parametrize("pitch", [0, -1])
def test_a_second_jump_is_a_flip_only_with_a_direction(engine, pitch):
    matches = lone_car(engine)
    for jump in (0, 1, 0):
        hold(matches, 8, jump=jump)
    cars = hold(matches, 8, jump=1, pitch=pitch).cars
    assert (cars.has_flipped, cars.is_flipping) == (bool(pitch),) * 2
    assert cars.has_double_jumped == (not pitch)
    assert cars.velocity[0, 0, 1] == approx(-500 * pitch, abs=30)
    assert not cars.has_flip[0, 0]


def test_the_flip_timer_runs_on_after_the_flip(engine):
    matches = lone_car(engine, (0, 1000, 1500))
    hold(matches, 8, jump=1, pitch=-1)
    cars = hold(matches, 112).cars
    assert cars.flip_time[0, 0] == approx(1, abs=0.03)
    assert (cars.has_flipped, cars.is_flipping) == (1, 0)


@pytest.mark.parametrize("stride", [1, 2, 8])
@pytest.mark.parametrize("delays", [(0, 1), (7, 1), (3, 8)])
def test_each_cars_action_takes_hold_after_its_own_delay(engine, delays, stride):
    matches, handbrake = staged(scene(), engine), np.eye(8)[[7]]
    for controls in (handbrake, handbrake):
        for car, delay in enumerate(delays):
            matches.control(np.array([car]), controls, delay)
        for _ in range(8 // stride):
            matches.step(stride)
    expected = [(16 - delay) * 5 / 120 for delay in delays]  # it rises by 5 a second
    assert matches.state.cars.handbrake[0] == approx(expected, abs=1e-3)


def test_an_action_is_in_the_state_only_once_play_has_gone_on(engine):
    matches = staged(scene(), engine)
    matches.control(np.array([0]), np.ones((1, 8)))
    assert not matches.state.cars.controls.any()
    matches.step(1)
    assert matches.state.cars.controls[0, 0].all()


def test_a_car_holds_the_controls_of_its_start_until_new_ones_take_hold(engine):
    state = scene()
    state.cars.controls[0, 0, 7] = 1
    assert hold(staged(state, engine), 7, delay=7).cars.handbrake[0, 0] == approx(
        35 / 120, abs=1e-3
    )


def test_the_matches_of_some_ticks_ago_can_be_observed(engine):
    whole, ticked = (lone_car(engine, boost=50) for _ in range(2))
    whole.earlier(6, 8)
    for _ in range(2):
        hold(whole, 8, throttle=1, boost=1)
    hold(ticked, 10, throttle=1, boost=1)
    assert whole.earlier(6, 8).state.data == approx(ticked.state.data)
    whole.reset(ONE, 0)
    assert whole.earlier(6, 8).state.data == approx(whole.state.data)


@pytest.mark.parametrize("side", [1, -1])
def test_a_goal_counts_though_the_ball_is_out_again_by_the_next_decision(engine, side):
    matches = staged(scene(ball=(0, side * 5000, 300), ball_velocity=(0, side * 5500, 0)), engine)
    matches.step(120)
    assert abs(matches.state.ball.position[0, 1]) < 5120
    assert matches.check_done().score[0].tolist() == [side == 1, side == -1]


def test_play_does_not_depend_on_how_the_ticks_are_split(engine):
    whole, split = (lone_car(engine, boost=50) for _ in range(2))
    hold(whole, 24, throttle=1, steer=1, boost=1)
    for _ in range(8):
        hold(split, 3, throttle=1, steer=1, boost=1)
    assert split.state.data == approx(whole.state.data)


def test_a_touch_is_credited_to_the_car_that_made_it(engine):
    matches = staged(place(scene("2v2"), 3, (0, 400), -NORTH, 1400), engine)
    before = matches.state.copy()
    state = hold(matches, 40, car=3, throttle=1).since(before)
    assert state.touched[0].tolist() == [False, False, False, True]
    assert state.ball.velocity[0, 1] < -1000


def test_a_supersonic_car_demolishes_an_opponent_which_comes_back(engine):
    state = place(scene(), 1, (2000, 0), NORTH, 2300, boost=100)
    matches = staged(place(state, 0, (2000, 600)), engine)
    cars = hold(matches, 40, car=1, throttle=1, boost=1).cars
    assert cars.demolitions[0].tolist() == [0, 1]
    assert cars.demolished[0].tolist() == [True, False]
    assert 2.5 < cars.respawn_time[0, 0] < 3
    assert not hold(matches, 360, car=1).cars.demolished.any()
    assert cars.position[0, 0, 1] < -4000


@pytest.mark.parametrize("side", [1, -1])
def test_blue_scores_at_positive_y(engine, side):
    matches = staged(scene(ball=(0, side * 5000, 300), ball_velocity=(0, side * 2000, 0)), engine)
    matches.step(8)
    assert not matches.check_done().over[0]
    matches.step(8)
    dones = matches.check_done()
    assert (dones.terminated[0], dones.truncated[0]) == (True, False)
    assert dones.score[0].tolist() == [side == 1, side == -1]


def test_every_hitbox_hits_the_ball_its_own_way(engine):
    outcomes = set()
    for hitbox in ("octane", "dominus", "plank", "breakout", "hybrid", "merc"):
        matches = staged(place(scene(), 0, (30, -400), NORTH, 1400), engine, hitbox=hitbox)
        outcomes.add(tuple(hold(matches, 40, throttle=1).ball.position[0].round()))
    assert len(outcomes) == 6


def test_a_nan_breaks_its_own_match_alone_until_it_is_reset(engine):
    matches = staged(State(scene().data.repeat(3, axis=0), np.array([0, 1])), engine)
    poisoned = scene()
    poisoned.cars.velocity[0, 0, 0] = np.nan
    matches.load(np.array([False, True, False]), poisoned.data)
    matches.step(8)
    dones = matches.check_done()
    assert dones.broken.tolist() == [False, True, False]
    assert np.isfinite(matches.state.data).all()
    matches.reset(dones.over, 0)
    matches.step(8)
    assert not matches.check_done().over.any()


def test_the_jump_timer_runs_from_the_jump_and_not_before(engine):
    matches = staged(scene(), engine)
    assert hold(matches, 48).cars.jump_time[0, 0] == 0
    hold(matches, 12, delay=0, jump=1)
    assert hold(matches, 24).cars.jump_time[0, 0] == pytest.approx(36 / 120, abs=0.01)


def test_no_state_is_faster_than_the_games_limits(engine):
    matches = Episodes(RocketSettings(engine=engine, starts={"near_ball": 1}), "1v1", 16, 0, 0)
    rng, state, fastest = np.random.default_rng(0), matches.state, np.zeros(3)
    for _ in range(60):
        matches.control(np.arange(32), table_90()[rng.integers(90, size=32)])
        matches.step(8)
        now = [norm(v).max() for v in (state.cars.velocity, state.cars.spin, state.ball.spin)]
        fastest = np.maximum(fastest, now)
    assert fastest[0] <= 2300.01
    assert fastest[1:] == pytest.approx([5.5, 6], abs=1e-3)


def test_a_stall_does_not_repeat_the_last_flip(engine):
    state = place(scene("1v0"), 0, (-1500, 0, 1000), NORTH)
    state.cars.flip_torque[0, 0] = (0, 1, 0)
    cars = hold(staged(state, engine), 12, jump=1, yaw=1, roll=-1).cars
    assert cars.has_flipped[0, 0] and not cars.flip_torque.any()
    assert abs(cars.spin[0, 0] @ cars.right[0, 0]) < 0.5


def test_a_ball_at_rest_in_the_air_falls(engine):
    ball = hold(staged(scene("1v0", (500, 0, 1000), (0, 0, 0)), engine), 60).ball
    assert ball.velocity[0, 2] == approx(-field.GRAVITY / 2, rel=0.02)


@pytest.mark.parametrize(
    ("speed", "was", "due"), [(2150, 1, 1), (2150, 0, 0), (2250, 0, 1), (2000, 1, 0)]
)
def test_a_loaded_car_is_supersonic_as_it_was(engine, speed, was, due):
    state = place(scene("1v0"), 0, (-1500, 0), NORTH, speed)
    state.cars.supersonic = was
    match = staged(state, engine)
    assert match.state.cars.supersonic[0, 0] == due
    assert hold(match, 4, throttle=1).cars.supersonic[0, 0] == due
