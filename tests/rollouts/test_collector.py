import numpy as np

from scrim.rollouts.behaviour import BehaviourPolicy
from scrim.rollouts.collector import Collector
from tests.toy import Rota, Toy, ToyMatches, mixed_endings, toy_collector, toy_learner


def by_age(matches):
    return matches.age[:, None]


def labels(observations):
    """(serial, age, seat) of each step."""
    return np.rint(observations[:, :3] * 100).astype(int)


def test_each_step_has_its_own_reward_and_episodes_run_on_across_segments():
    collector, seen = toy_collector(Toy(by_age), mixed_endings), []
    for _ in range(4):
        segment = collector.collect(0)["bot"]
        assert segment.rewards.tolist() == (labels(segment.observations)[:, 1] + 1).tolist()
        seen += labels(segment.observations).tolist()
    first_seat_of_episode_3 = [age for serial, age, seat in seen if (serial, seat) == (3, 0)]
    assert first_seat_of_episode_3 == list(range(22))


def test_a_cut_off_step_comes_with_its_true_last_observation():
    collector = toy_collector(
        Toy(by_age), mixed_endings, lineups=Rota(("bot", "bot"), ("x", "bot"))
    )
    for _ in range(6):
        segment = collector.collect(0)["bot"]
        before = labels(segment.observations[segment.bootstrap[segment.valid]])
        assert (labels(segment.last_observations) - before == [0, 1, 0]).all()
        assert (segment.truncated & segment.valid).any()


def test_only_a_learners_own_seats_give_it_steps():
    lineups = Rota(("other", "bot"))
    segment = toy_collector(Toy(by_age), mixed_endings, lineups=lineups).collect(0)["bot"]
    assert segment.steps == 8 * 16
    assert set(labels(segment.observations)[:, 2]) == {1}
    assert {tuple(score) for _, score in lineups.results} == {(1, 0), (0, 0)}


def test_a_broken_match_is_reset_counted_and_kept_out_of_training():
    def ending(serial, age):
        return "nan" if (serial, age) == (2, 5) else ""

    def reward(matches):
        return np.where((matches.serial == 2) & (matches.age == 5), np.nan, 1)[:, None]

    segment = toy_collector(Toy(reward), ending).collect(0)["bot"]
    assert segment.stats.summary()["broken_matches"] == 1
    assert set(labels(segment.observations)[:, 0]) == {0, 1, 3, 4, 5, 6, 7, 8}
    assert all(np.isfinite(array).all() for array in segment.arrays().values())


def test_learners_with_different_tick_skips_each_keep_their_own_clock():
    behaviours = {
        name: BehaviourPolicy(
            game=Toy(by_age, tick_skip=skip), actor=toy_learner().actor, gamma=lambda steps: 0.9
        )
        for name, skip in {"quick": 2, "slow": 3}.items()
    }
    matches, rng = ToyMatches(1, lambda serial, age: ""), np.random.default_rng(0)
    segments = Collector(matches, behaviours, Rota(("quick", "slow")), 4, rng).collect(0)
    assert segments["quick"].rewards.tolist() == [2, 4, 6, 8, 10, 12]
    assert segments["slow"].rewards.tolist() == [3, 6, 9, 12]
