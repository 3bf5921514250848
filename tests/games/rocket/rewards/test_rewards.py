import numpy as np
import pytest
from pytest import approx

from scrim.games.rocket.reward_manager import RocketRewardManager, sharing_matrix
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.settings import RocketSettings
from scrim.metrics import MetricsAccumulator
from tests.games.rocket.staging import ONE, place, scene


def blue_scores_with_a_touch():
    before = scene(ball=(0, 0, 642.775 / 2), ball_velocity=(0, 50, 0))
    after = place(before.copy(), 0, (0, -500, 642.775 / 2), np.pi / 2, speed=460)
    after.ball.velocity = (0, 1200, 0)
    after.cars.contacts[0, 0] = 2
    after.goal = 1
    return before, after


AIRBORNE = {"on_ground": 0}
FLIPPING = AIRBORNE | {"has_flipped": 1, "flip_time": 39 / 120}
UNDER_THE_BALL = {"position": (0, 0, -20), "contacts": 1}
EXPECTED = {
    "goal": [1, -1],
    "touch": [1, 0],
    "touch_strength": [0.5, 0],
    "speed_toward_ball": [0.2, 0],
    "ball_toward_goal": [0.2, -0.2],
    "aerial_touch": [642.775 / 2 / 2044 * 642.775 / 2 / 700, 0],  # no jump: its height counts
    "face_ball": [1, 0.96912],
    "alignment": [1, (0.6489 - 0.3622) / 2],
    "shot": [0, 0],
    "kickoff_speed": [0.04, 0],
    "time": [1, 1],
    "slow": [0, 1],
    "air": [1, 0],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_term_on_a_known_step(name):
    before, after = blue_scores_with_a_touch()
    assert TERMS[name](after.since(before))[0] == approx(EXPECTED[name], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "then", "now", "value"),
    [
        ("boost_at_touch", {}, {"boost": 40, "contacts": 1}, 0.4),
        ("boost_at_touch", {}, {"boost": 40}, 0),
        ("boost_at_end", {}, {"boost": 40}, 0.4),
        ("near_ball_at_end", {}, {"position": (2300, 0, 93.15)}, np.exp(-1)),
        ("boost_gained", {"respawn_time": 1}, {"boost": 33}, 0),
        ("jump_at_top_speed", {"velocity": (2300, 0, 0)}, {"has_jumped": 1}, 1),
        ("jump_at_top_speed", {"velocity": (2000, 0, 0)}, {"has_jumped": 1}, 0),
        ("demolition", {}, {"demolitions": 1}, 1),
        ("demolition", {}, {"respawn_time": 3}, -1),
        ("flip_reset", AIRBORNE | {"has_flipped": 1}, UNDER_THE_BALL | {"up": (0, 0, -1)}, 1),
        ("flip_reset", AIRBORNE | {"has_flipped": 1}, UNDER_THE_BALL, 0),
        ("wavedash", FLIPPING, {}, 1),
        ("wavedash", AIRBORNE, {}, 0),
        ("floor_dash", FLIPPING, {"position": (-900, 0, 93.15), "velocity": (1150, 0, 0)}, 0.5),
        ("floor_dash", FLIPPING, {}, 0.025),
        ("floor_dash", FLIPPING, {"position": (4079, 0, 500)}, 0),
        ("wall_dash", FLIPPING, {"position": (4079, 0, 500)}, 0.025),
    ],
)
def test_each_event_on_an_episodes_last_step(name, then, now, value):
    before, after = scene("1v0"), scene("1v0")
    for state, fields in ((before, then), (after, now)):
        for field, setting in fields.items():
            setattr(state.cars, field, setting)
    state = after.since(before)
    state.over = ONE
    assert TERMS[name](state)[0, 0] == approx(value, abs=1e-4)


def test_a_shot_and_a_save_are_rewarded():
    before = scene(ball=(0, -3000, 100), ball_velocity=(0, -2000, 0))
    after = scene(ball=(0, -3000, 100), ball_velocity=(0, 4000, 0))
    after.cars.contacts[0, 0] = 1
    assert [TERMS[name](after.since(before)).tolist() for name in ("shot", "save")] == [
        [[1, 0]]
    ] * 2


@pytest.mark.parametrize(
    ("teams", "team_spirit", "zero_sum", "shared"),
    [
        ([0, 0, 1, 1], 0, 0, [4, 0, 1, 1]),
        ([0, 0, 1, 1], 0.5, 0, [3, 1, 1, 1]),
        ([0, 0, 1, 1], 0, 1, [3, -1, -1, -1]),
        ([0, 0, 1, 1], 1, 1, [1, 1, -1, -1]),
        ([0, 0, 0, 0], 1, 1, [1.5] * 4),
    ],
)
def test_sharing(teams, team_spirit, zero_sum, shared):
    assert [4, 0, 1, 1] @ sharing_matrix(np.array(teams), team_spirit, zero_sum) == approx(shared)


def rewards_of(steps=0, **settings):
    state, after = blue_scores_with_a_touch()
    reward_manager, stats = (
        RocketRewardManager(RocketSettings(**settings), state),
        MetricsAccumulator(),
    )
    state.data[:] = after.data
    return reward_manager.compute(np.ones((1, 2), bool), None, steps, stats)[0], stats.summary()


def test_terms_are_logged_before_the_zero_sum_step():
    rewards, logged = rewards_of(rewards={"touch": 3}, zero_sum=1)
    assert rewards == approx([3, -3])
    assert logged["reward/touch"] == 1.5


@pytest.mark.parametrize(("steps", "weight"), [(0, 1), (150, 0.5), (10**9, 0)])
def test_a_weight_follows_its_schedule(steps, weight):
    rewards, _ = rewards_of(steps, rewards={"touch": [[100, 1], [200, 0]]})
    assert rewards == approx([weight, 0])


def test_a_flight_to_the_ball_earns_many_times_as_much_as_a_hop():
    def paid(height, seconds):
        before = place(scene("1v0", (0, 0, height)), 0, (0, 0, height - 130))
        after = before.copy()
        after.cars.contacts, after.cars.time_since_jump = 1, seconds
        return TERMS["aerial_touch"](after.since(before))[0, 0]

    assert paid(200, 0.05) == pytest.approx(200 / 2044 * 0.25)
    assert paid(800, 1) == pytest.approx(800 / 2044 * 1.2)
