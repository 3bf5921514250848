import numpy as np
import pytest
from pytest import approx

from scrim.base.tally import Tally
from scrim.games.rocket.coach import RocketCoach
from scrim.games.rocket.rewards.sharing import sharing_matrix
from scrim.games.rocket.rewards.terms import TERMS
from scrim.games.rocket.settings import RocketSettings
from tests.games.rocket.staging import place, scene


def blue_scores_with_a_touch():
    before = scene(ball=(0, 0, 642.775 / 2), ball_velocity=(0, 50, 0))
    after = place(before.copy(), 0, (0, -500, 642.775 / 2), np.pi / 2, speed=460)
    after.ball.velocity = (0, 1200, 0)
    after.cars.contacts[0, 0] = 2
    after.goal = 1
    return before, after


EXPECTED = {
    "goal": [1, -1],
    "touch": [1, 0],
    "touch_strength": [0.5, 0],
    "speed_toward_ball": [0.2, 0],
    "ball_toward_goal": [0.2, -0.2],
}


@pytest.mark.parametrize("name", TERMS)
def test_each_term_on_a_known_step(name):
    before, after = blue_scores_with_a_touch()
    assert TERMS[name](after.since(before))[0] == approx(EXPECTED[name])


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


def review(steps=0, **settings):
    state, after = blue_scores_with_a_touch()
    coach, tally = RocketCoach(RocketSettings(**settings), state), Tally()
    state.data[:] = after.data
    return coach.review(np.ones((1, 2), bool), None, steps, tally)[0], tally.summary()


def test_terms_are_logged_before_the_zero_sum_step():
    rewards, logged = review(rewards={"touch": 3}, zero_sum=1)
    assert rewards == approx([3, -3])
    assert logged["reward/touch"] == 1.5


@pytest.mark.parametrize(("steps", "weight"), [(0, 1), (150, 0.5), (10**9, 0)])
def test_a_weight_follows_its_schedule(steps, weight):
    rewards, _ = review(steps, rewards={"touch": [[100, 1], [200, 0]]})
    assert rewards == approx([weight, 0])
