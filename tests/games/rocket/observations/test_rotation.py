import numpy as np
from pytest import approx

from scrim.games.rocket.observations.rotation import GAIN, rotation
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude

IN_A_TEAM, SECOND, THIRD, GAP, COVERED, KEPT = range(6)
TO_GOAL, TO_BALL, CROWD = slice(6, 8), slice(8, 10), slice(10, 12)


def teams(blue, orange):
    """The ball is on the centre spot, and every car faces orange's goal."""
    state = State.blank(1, np.repeat([0, 1], [len(blue), len(orange)]))
    state.cars.position[0, :, :2] = [*blue, *orange]
    state.cars.axes[:] = attitude(np.array(np.pi / 2))
    return state


def seen(state):
    return rotation(state)[0] / GAIN


def test_each_car_is_told_its_place_in_the_rotation():
    numbers = seen(teams([(0, -500), (0, -4000), (0, -1250)], [(0, 500)]))
    assert numbers[:3, SECOND] == approx([0, 1, 1])
    assert numbers[:3, THIRD] == approx([0, 1, 0])
    assert numbers[:3, GAP] == approx([0, 1, 0.5], abs=0.01)
    assert numbers[:3, COVERED] == approx([1, 0, 1])
    assert not numbers[3].any()


def test_a_car_that_is_past_the_ball_leaves_it_to_one_behind():
    numbers = seen(teams([(0, 1000), (0, -1300)], [(0, -1000), (0, 1300)]))
    assert numbers[:, SECOND] == approx([1, 0, 1, 0])


def test_only_a_car_whose_turn_it_is_not_is_shown_the_ways():
    first, second, _ = seen(teams([(0, -500), (0, -3000)], [(0, 500)]))
    assert (second[TO_GOAL], second[TO_BALL]) == (
        approx([-1, 0], abs=0.01),
        approx([1, 0], abs=0.05),
    )
    assert not first[6:10].any()


def test_team_mates_that_are_close_feel_each_other():
    ahead, behind, far, _ = seen(teams([(0, -500), (0, -800), (4000, -4000)], [(0, 500)]))
    assert (ahead[CROWD][0], behind[CROWD][0]) == approx([-1.2, 1.2], abs=0.02)
    assert far[CROWD] == approx([0, 0], abs=0.01)


def test_a_keeper_is_an_opponent_who_waits_behind_the_ball():
    blue = [(0, -500), (0, -3000)]
    assert seen(teams(blue, [(0, 500), (0, 4000)]))[:2, KEPT] == approx([1, 1])
    assert seen(teams(blue, [(0, 500), (0, -4000)]))[:2, KEPT] == approx([0, 0])


def test_a_demolished_team_mate_neither_covers_nor_has_the_turn():
    state = teams([(0, -500), (0, -3000), (0, -4500)], [(0, 500)])
    state.cars.respawn_time[0, [0, 2]] = 2
    numbers = seen(state)
    assert numbers[1, [IN_A_TEAM, SECOND, COVERED]] == approx([0.5, 0, 0])
    assert not numbers[[0, 2]].any()
