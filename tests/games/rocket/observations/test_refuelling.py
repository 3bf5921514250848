import numpy as np
from pytest import approx

from scrim.games.rocket import field
from scrim.games.rocket.observations.refuelling import GAIN, REACH, refuelling
from scrim.games.rocket.vectors import norm
from tests.games.rocket.staging import place, scene

LARGE, SMALL = slice(0, 4), slice(4, 8)
SIDE_PAD = norm(field.PAD_POSITIONS - [3584, 0, 73]).argmin()


def car_at(x, y, boost=0):
    return place(scene(), 0, (x, y, 17), np.pi / 2, boost=boost)


def seen(state):
    return refuelling(state)[0, 0] / GAIN


def test_a_pad_is_worth_more_the_nearer_it_is_and_the_emptier_the_tank():
    worth = np.exp(-1000 / REACH[0])
    assert seen(car_at(3584, -1000))[LARGE] == approx([worth, worth, 0, 0], abs=0.03)
    assert seen(car_at(3584, -1000, boost=75))[0] == approx(worth / 4, abs=0.01)
    assert not seen(car_at(3584, -1000, boost=100)).any()


def test_it_says_to_steer_hard_for_a_pad_that_the_car_would_just_miss():
    worth, _, right, steer = seen(car_at(3584 + 200, -800))[LARGE]
    assert right / worth == approx(200 / np.hypot(200, 800), abs=0.01)
    assert steer == approx(worth)


def test_a_pad_ahead_comes_before_a_nearer_one_that_the_car_has_passed():
    worth, ahead, *_ = seen(car_at(0, -4240 + 200))[SMALL]
    assert ahead > 0.5 * worth > 0


def test_a_taken_pad_counts_only_if_it_is_back_in_time():
    state = car_at(3584, -1000)
    there = seen(state)[0]
    state.pads[0, SIDE_PAD] = 0.5
    assert seen(state)[0] == there
    state.pads[0, SIDE_PAD] = 3
    assert seen(state)[0] < there / 3
