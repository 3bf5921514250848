from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx

from scrim.algorithms.batch import Batch
from scrim.algorithms.filtering import advantage_moments, filtered
from tests.toy import Toy, mixed_endings, toy_collector, toy_learner, watch_minibatches

STEPS = 200
DEVICE = toy_learner().device


def heavy_tailed():
    advantages = torch.from_numpy(np.random.default_rng(0).standard_t(2, STEPS)).float()
    ones = torch.ones(STEPS)
    return Batch(ones[:, None], torch.arange(STEPS), ones, advantages, ones, ones)


def samples(batch, share, count):
    return [filtered(batch, share, DEVICE, np.random.default_rng(seed)) for seed in range(count)]


def test_every_step_counts_equally_in_expectation():
    counted = torch.zeros(STEPS)
    for sample in samples(heavy_tailed(), 0.4, 3000):
        assert len(set(sample.actions.tolist())) == 80
        counted[sample.actions] += sample.weights / 0.4 / 3000
    assert counted.tolist() == approx([1] * STEPS, abs=0.2)
    assert counted.mean() == approx(1, abs=0.01)


def test_the_largest_advantages_are_always_kept():
    batch = heavy_tailed()
    largest = set(batch.advantages.abs().topk(8).indices.tolist())
    assert all(largest <= set(sample.actions.tolist()) for sample in samples(batch, 0.4, 50))


def test_a_sample_has_the_moments_of_the_whole_batch():
    batch, rows = heavy_tailed(), torch.arange(80)
    found = [torch.stack(advantage_moments(sample, rows)) for sample in samples(batch, 0.4, 200)]
    whole = torch.stack(torch.std_mean(batch.advantages))
    assert torch.stack(found).mean(dim=0).tolist() == approx(whole.tolist(), rel=0.02, abs=0.02)


def test_advantages_of_zero_give_an_even_sample():
    batch = replace(heavy_tailed(), advantages=torch.zeros(STEPS))
    (sample,) = samples(batch, 0.5, 1)
    assert sample.weights.tolist() == approx([1] * 100, rel=0.2)


def rare_large_rewards():
    game = Toy(lambda matches: matches.actions + 9 * (matches.age[:, None] % 7 == 0))
    return replace(toy_collector(game, mixed_endings).collect(0)["bot"], serial=None)


def test_an_update_takes_the_whole_batchs_gradient_on_average():
    segment = rare_large_rewards()

    def gradient(share, updates):
        learner = toy_learner(keep_share=share, max_gradient_norm=0, gamma=0)
        learner.updates = updates
        learner.update([replace(segment, version=updates)], 0)
        return torch.cat([weight.grad.ravel() for weight in learner.model.weights(False)])

    whole = gradient(1, 0)
    mean = torch.stack([gradient(0.3, updates) for updates in range(60)]).mean(dim=0)
    assert (mean - whole).norm() < 0.05 * whole.norm()


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [({}, [16] * 4), ({"gradient_steps": 2}, [16] * 2), ({"reuse": 1}, [16] * 8)],
)
def test_there_are_as_many_gradient_steps_and_each_is_smaller(settings, sizes, monkeypatch):
    learner = toy_learner(keep_share=0.25, batch_steps=64, **settings)
    learner.update([rare_large_rewards()], 0)
    seen = watch_minibatches(monkeypatch)
    learner.update([rare_large_rewards()], 0)
    assert list(map(len, seen)) == sizes


def test_the_share_follows_its_schedule():
    segment = rare_large_rewards()
    plain, early, late = (
        toy_learner(keep_share=share).update([segment], steps)["value_loss"]
        for share, steps in ((1, 0), ([[10, 1], [20, 0.3]], 10), ([[10, 1], [20, 0.3]], 20))
    )
    assert plain == early != late


@pytest.mark.parametrize("share", [0, 50, [[0, 1], [1e6, 0.01]]])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(ValueError, match=r"from 0\.05 to 1"):
        toy_learner(keep_share=share)


@pytest.mark.parametrize("reuse", [0, 1])
def test_stale_steps_are_still_decoupled(reuse):
    segment = rare_large_rewards()
    stale = replace(segment, version=-2, log_probs=segment.log_probs - 0.4)
    assert toy_learner(keep_share=0.5, reuse=reuse).update([stale], 0)["clip_share"] == 0
