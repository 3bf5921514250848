import numpy as np
import pytest
from pytest import approx

from scrim.players.share import Share, wilson_interval

TRIALS = 1500


def test_the_wilson_interval():
    assert wilson_interval(0.8, 20) == approx((0.584, 0.919), abs=1e-3)


def pairs_of_points(rng, lead):
    """Each start favours one side, and a sixth of the points end with no goal."""
    favour = rng.normal(0, 2, (20_000, 1)) * [1, -1]
    won = rng.random(favour.shape) < 1 / (1 + np.exp(-lead - favour))
    scored = rng.random(favour.shape) > 1 / 6
    return np.stack([(won & scored).sum(axis=1), (~won & scored).sum(axis=1)], axis=1)


def streaky_games(rng, lead):
    """Games of about ten goals, each with odds of its own, so that goals are not independent."""
    goals = rng.poisson(10, 20_000)
    ours = rng.binomial(goals, 1 / (1 + np.exp(-lead - rng.normal(0, 1.5, len(goals)))))
    return np.stack([ours, goals - ours], axis=1)


def coverage(population, size, interval, rng):
    truth = population[:, 0].sum() / population.sum()
    ends = np.array([interval(rng.choice(population, size)) for _ in range(TRIALS)])
    return ((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean()


@pytest.mark.parametrize("lead", [0, -3])
@pytest.mark.parametrize(
    ("play", "size"), [(pairs_of_points, 50), (pairs_of_points, 384), (streaky_games, 40)]
)
def test_the_interval_holds_the_true_share_in_about_95_of_100_matches(play, size, lead):
    rng = np.random.default_rng(0)
    assert 0.93 < coverage(play(rng, lead), size, lambda drawn: Share.of(drawn)[1:], rng) < 0.98


def test_an_interval_over_the_goals_would_not():
    def over_goals(drawn):
        return wilson_interval(drawn[:, 0].sum() / drawn.sum(), drawn.sum())

    rng = np.random.default_rng(0)
    assert coverage(streaky_games(rng, 0), 40, over_goals, rng) < 0.8


def test_a_sweep_counts_its_games_and_not_its_goals():
    assert Share.of(np.array([[10, 0]] * 4)) == approx((1, *wilson_interval(1, 4)))


def test_with_no_goal_there_is_no_share():
    assert Share.of(np.zeros((3, 2), int)).json() == {"share": None, "share_interval": [0, 1]}
