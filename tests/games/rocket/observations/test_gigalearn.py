import numpy as np
import pytest
from pytest import approx

from scrim.games.rocket.actions import table_90
from scrim.games.rocket.observations.gigalearn import GigaLearnObservation, gigalearn_mask
from scrim.games.rocket.vectors import attitude
from tests.games.rocket.staging import hold, place, scene, staged

JUMPS, BOOSTS = (set(np.flatnonzero(table_90()[:, column])) for column in (5, 6))
GROUND = set(range(24))
AIR = {7, 8, 11, 15, 18, 23} | (set(range(25, 90)) - JUMPS)


def orange_sees(name, team_size=1):
    state = scene(ball=(1000, 2000, 500), ball_velocity=(230, 0, 0))
    place(state, 1, (0, 1000, 17), yaw=np.pi / 2, speed=460, boost=50)
    state.cars.spin[0, 1] = 0, 3, 0
    state.cars.controls[0, 1, 0] = 1
    state.pads[0, [0, 1, 33]] = 3, 4, 1
    return GigaLearnObservation(name=name, team_size=team_size).build(state)[0, 1]


def test_the_advanced_observation_by_hand():
    seen = orange_sees("gigalearn_advanced")
    assert seen[:10] == approx([-0.2, -0.4, 0.1, -0.1, 0, 0, 0, 0, 0, 1])
    in_the_teams_frame = [0, -0.2, 0.0034, 0, -1, 0, 0, 0, 1, 0, -0.2, 0, 0, -1, 0]
    in_the_cars_frame = [1, 0, 0, 0.2, -0.2, 0.0966, -0.2, -0.1, 0]
    flags = [0.5, 1, 1, 0, 0]
    assert seen[51:80] == approx(in_the_teams_frame + in_the_cars_frame + flags, abs=1e-6)
    assert len(seen) == 109 and seen[80:82] == approx([0.6, -0.08])


@pytest.mark.parametrize(
    ("name", "pads"),
    [
        ("gigalearn_advanced", [1 / 4, 1, 1, 1 / 2]),
        ("gigalearn_mended", [1 / 2, 1, 1 / 5, 1 / 4]),
        ("gigalearn_default", [0, 1, 0, 0]),
    ],
)
def test_the_pads(name, pads):
    assert orange_sees(name)[17:51][[0, 1, 32, 33]] == approx(pads)


def test_padding_leaves_zeros_for_the_cars_that_are_not_there():
    alone, padded = orange_sees("gigalearn_default"), orange_sees("gigalearn_default", 2)
    assert alone[:2] == approx([-1000 / 4096, -2000 / 5120])
    assert padded.tolist() == [*alone[:70], *[0] * 19, *alone[70:], *[0] * 19]


def allowed(state):
    return set(np.flatnonzero(gigalearn_mask(state)[0, 0]))


@pytest.mark.parametrize(
    ("height", "boost", "flipped", "rows"),
    [
        (17, 50, 0, GROUND | JUMPS),
        (17, 0, 0, GROUND - BOOSTS | JUMPS),
        (500, 50, 0, AIR | JUMPS),
        (500, 0, 1, AIR - BOOSTS),
    ],
)
def test_the_mask(height, boost, flipped, rows):
    state = place(scene(), 0, (0, 1000, height), boost=boost)
    state.cars.has_flipped = flipped
    assert allowed(state) == rows


def test_a_car_with_no_flip_may_jump_once_it_lies_on_its_roof(engine):
    state = place(scene(), 0, (0, 1000, 120))
    state.cars.axes[0, 0] = attitude(np.array(0.0), roll=np.pi)
    state.cars.has_jumped = state.cars.has_double_jumped = 1
    assert not allowed(state) & JUMPS
    landed = hold(staged(state, engine), 180)
    assert not landed.cars.on_ground[0, 0] and allowed(landed) >= JUMPS
