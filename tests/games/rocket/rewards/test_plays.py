"""Each of these rewards is earned by a scripted play, and not by one that nearly does it."""

import numpy as np
import pytest
from pytest import approx

from scrim.games.rocket.reward_manager import RocketRewardManager
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude
from scrim.metrics import MetricsAccumulator
from tests.games.rocket.staging import hold, place, scene, staged

NORTH = np.pi / 2


@pytest.fixture
def earned(engine):
    def play(name, state, *script, **options):
        """What each car earns. The script is the first car's controls, each for some steps."""
        matches = staged(state, engine)
        settings = RocketSettings(rewards={name: {"weight": 1, **options}})
        manager, total = RocketRewardManager(settings, matches.state), 0
        seats = np.ones(state.cars.boost.shape, bool)
        for steps, controls in script:
            for _ in range(steps):
                hold(matches, 8, **controls)
                total += manager.compute(
                    seats, dones := matches.check_done(), 0, MetricsAccumulator()
                )
                if dones.over[0]:
                    return total[0].tolist()
        play.state = matches.state
        return total[0].tolist()

    return play


def drive(steps):
    return steps, {"throttle": 1}


def test_bump(earned):
    def charge(target, x):
        return place(place(scene("2v1"), 0, (2000, 0), NORTH, 1400), target, (x, 400))

    assert earned("bump", charge(2, 2000), drive(6)) == [1, 0, -1]
    assert earned("bump", charge(2, 2150), drive(6)) == [0, 0, 0]
    assert earned("bump", charge(1, 2000), drive(6)) == [0, 0, 0]
    assert earned("bump", charge(1, 2000), drive(6), team_mate=-2) == [-2, 0, 0]


def carrying(ahead=15, height=150, speed=700):
    state = scene("1v0", (500, ahead, height), (0, speed, 0))
    return place(state, 0, (500, 0), NORTH, speed)


COAST = {"throttle": 0.02}


def test_dribble(earned):
    assert earned("dribble", carrying(), (12, COAST))[0] >= 10
    assert earned("dribble", carrying(ahead=170, height=93.15), drive(12)) == [0], "only pushed"
    assert earned.state.cars.contacts.any()


def test_flick(earned):
    jump = (2, COAST), (2, {"jump": 1}), (1, {})
    flip = (6, {"jump": 1, "pitch": -1})
    assert earned("flick", carrying(), *jump, flip)[0] > 0.15
    assert earned("flick", carrying(), *jump, (6, {"jump": 1})) == [0], "a double jump"
    shot = place(scene("1v0", (500, 650, 150), (0, 0, 200)), 0, (500, 0), NORTH, 1000)
    assert earned("flick", shot, *jump, flip) == [0], "a flip into a ball that was not carried"
    assert earned.state.cars.contacts.any()


def test_air_dribble(earned):
    def rising(height, closing):
        state = place(scene("1v0", (500, 60, height + 165), (0, 300, 0)), 0, (500, 0, height))
        state.cars.axes[0, 0] = attitude(np.array(NORTH), 1.25)
        state.cars.velocity, state.cars.boost = (0, 300, closing), 100
        return state

    assert earned("air_dribble", rising(800, 50), (15, {"boost": 1}))[0] >= 5
    assert earned("air_dribble", rising(800, 300), (15, {})) == [0], "one touch"
    assert earned.state.cars.contacts.any()
    assert earned("air_dribble", rising(800, 50), (15, {"boost": 1}), min_height=1500) == [0]


@pytest.mark.parametrize(("x", "reward"), [(3584, 1), (1024, 0.3), (1300, 0)])
def test_pad_pickup(earned, x, reward):
    state = place(scene("1v0"), 0, (x, -300), NORTH, 1400)
    assert earned("pad_pickup", state, drive(6)) == approx([reward])


def test_kickoff_touch(earned):
    def race(ball_x):
        state = place(scene(ball=(ball_x, 0, 93.15)), 0, (0, -400), NORTH, 1400)
        return place(state, 1, (0, 600), -NORTH, 1400)

    assert earned("kickoff_touch", race(0), drive(8)) == [1, 0]
    assert earned.state.cars.contacts.all(), "the second car got there too"
    assert earned("kickoff_touch", race(10), drive(8)) == [0, 0]


def test_pass(earned):
    def toward(car, y):
        state = place(scene("2v1"), 0, (0, -250), NORTH, 600)
        return place(state, car, (0, y), -NORTH)

    assert earned("pass", toward(1, 1400), (40, {}), receiver=0.5) == [1, 0.5, 0]
    for near_miss in (toward(2, 1400), toward(1, 400)):  # to an opponent; to a car close by
        assert earned("pass", near_miss, (40, {})) == [0, 0, 0]
        assert np.count_nonzero(earned.state.cars.contacts) == 2


def test_possession(earned):
    def approach(x):
        return place(scene("2v1"), 0, (x, -300), NORTH, 1400)

    assert earned("possession", approach(0), (10, {})) == [9, 9, 0]
    assert earned("possession", approach(0), (10, {}), seconds=0.2)[0] < 6
    assert earned("possession", approach(200), (10, {})) == [0, 0, 0]


def test_spacing(earned):
    def passing(car, x):
        state = place(scene("2v1"), 0, (3000, -100), NORTH, 500)
        return place(state, car, (x, 0))

    assert earned("spacing", passing(1, 2250), drive(2)) == approx([-1, -1, 0], abs=0.01)
    assert earned("spacing", passing(1, 1450), drive(2)) == [0, 0, 0]
    assert earned("spacing", passing(2, 2250), drive(2)) == [0, 0, 0]


def test_goal_speed(earned):
    def shot(x):
        return scene(ball=(x, -4500, 300), ball_velocity=(0, -3000, 0))

    assert earned("goal_speed", shot(0), (8, {})) == approx([0, 0.5], abs=0.01)
    assert earned("goal_speed", shot(0), (8, {}), conceded=-1) == approx([-0.5, 0.5], abs=0.01)
    assert earned("goal_speed", shot(900), (8, {})) == [0, 0], "off the post"


def test_pinch(earned):
    def strike(x):
        state = scene("1v0", (x, 0, 800), (0, 0, 1))
        return place(state, 0, (x - 174, -200, 780), 0.8, 2000)

    assert earned("pinch", strike(4003), (5, {}))[0] > 0.1
    assert earned("pinch", strike(3700), (5, {})) == [0], "a hard hit, and then the wall"
    assert earned.state.cars.contacts.any()


def test_the_dribble_start_has_the_ball_on_the_roof(earned):
    STARTS["dribble"](state := State.blank(6, np.array([0])), np.random.default_rng(0))
    for match in range(6):
        assert earned("dribble", state.take([match]), (6, COAST))[0] >= 2
