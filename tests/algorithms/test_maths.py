import math

import numpy as np
import torch
from pytest import approx

from scrim.algorithms import losses
from scrim.algorithms.gae import Trajectories, advantages
from scrim.algorithms.settings import PPOSettings
from scrim.models.normalisation import RunningMeanStd
from tests.toy import Rota, Toy, mixed_endings, toy_collector


def value(observations):
    return np.sin(observations[..., :3] @ [300.0, 170.0, 110.0])


def test_advantages_equal_a_step_by_step_sum_across_every_boundary():
    gamma, lam = 0.9, 0.8
    game = Toy(lambda matches: np.cos(matches.serial + matches.age)[:, None])
    lineups = Rota(("bot", "bot"), ("other", "bot"), ("bot", "other"))
    collector = toy_collector(game, mixed_endings, lineups=lineups)
    for _ in range(5):
        segment = collector.collect(0)["bot"]
        steps = np.rint(segment.observations[:, :3] * 100).astype(int).tolist()
        rewards = dict(zip(map(tuple, steps), segment.rewards, strict=True))
        expected = []
        for serial, start, seat in steps:
            total, age = 0.0, start
            while (serial, age, seat) in rewards:
                now, after = (value(np.array([serial, t, seat]) / 100) for t in (age, age + 1))
                after *= mixed_endings(serial, age + 1) != "end"
                delta = rewards[serial, age, seat] + gamma * after - now
                total += (gamma * lam) ** (age - start) * delta
                age += 1
            expected.append(total)
        values = value(np.concatenate([segment.observations, segment.last_observations]))
        arrays = segment.rewards, values.astype(np.float32), *Trajectories.of([segment])
        found = advantages(*map(torch.from_numpy, arrays), gamma=gamma, lam=lam).numpy()
        assert found == approx(expected, abs=1e-3)


def test_the_surrogate_stops_rewarding_a_ratio_past_the_clip():
    ratio, gains = torch.tensor([1.5, 1.5, 0.5, 0.5]), torch.tensor([2.0, -2, 2, -2])
    assert losses.clipped_surrogate(ratio, gains, 0.2).tolist() == approx([-2.4, 3, -1, 1.6])


def test_the_kl_estimate_is_never_negative_and_averages_to_the_kl():
    assert (losses.kl_estimate(torch.linspace(-1e-3, 1e-3, 1001)) >= 0).all()
    old, new = torch.tensor([0.5, 0.5]), torch.tensor([0.9, 0.1])
    assert float(old @ losses.kl_estimate((new / old).log())) == approx(math.log(5 / 3))


def test_explained_variance():
    targets = torch.tensor([0.0, 2, 4])
    assert float(losses.explained_variance(targets / 2, targets)) == approx(0.75)


def test_moments_taken_in_parts_equal_those_of_the_whole():
    values, moments = np.random.default_rng(0).normal(3, 2, (1000, 2)), RunningMeanStd((2,))
    for part in np.split(values, [1, 300]):
        moments.update(part)
    moments.update(np.full((1, 2), np.nan))
    assert moments.mean == approx(values.mean(axis=0))
    assert moments.deviation(1e-3) == approx(values.std(axis=0))


def test_a_half_life_gives_gamma():
    assert PPOSettings(half_life_seconds=2).discount(steps_per_second=30) ** 60 == approx(0.5)


def test_gamma_follows_its_schedule():
    assert PPOSettings(gamma=[[0, 0.9], [100, 0.98]]).discount(15, steps=25) == approx(0.92)


def test_segments_of_unlike_shapes_have_the_advantages_that_each_has_alone():
    game = Toy(lambda matches: np.cos(matches.serial + matches.age)[:, None])
    shapes = [{"count": 3, "length": 30}, {"count": 8, "length": 7}]
    segments = [toy_collector(game, mixed_endings, **shape).collect(0)["bot"] for shape in shapes]

    def found(segments):
        seen = [s.observations for s in segments] + [s.last_observations for s in segments]
        rewards = np.concatenate([segment.rewards for segment in segments])
        arrays = rewards, value(np.concatenate(seen)).astype(np.float32), *Trajectories.of(segments)
        return advantages(*map(torch.from_numpy, arrays), gamma=0.9, lam=0.8).tolist()

    assert found(segments) == found(segments[:1]) + found(segments[1:])
