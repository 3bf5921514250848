import numpy as np
import pytest
import torch
from pytest import approx

from scrim.algorithms.gradient_signal import GradientSignal
from scrim.metrics import MetricsAccumulator
from scrim.rollouts.segment import Segment
from tests.toy import toy_learner

LENGTH, SEATS = 8, 48


@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_it_finds_a_known_share_and_passes_over_what_is_not_finite(share):
    signal, generator = GradientSignal(), torch.Generator().manual_seed(0)
    for _ in range(10):
        noise = torch.randn(2, 10_000, generator=generator) * ((1 - share) / 2) ** 0.5
        signal.add(*noise + share**0.5 / 2)
    signal.add(*noise * torch.nan)
    assert float(signal.share()) == approx(share, abs=0.02)


def mean_signal(reward, **settings):
    """Of the critic, which is 0 and stays so, in episodes of one step."""
    learner = toy_learner(critic_lr=0, actor_lr=0, scale_rewards=False, **settings)
    learner.critic.output.weight.data.zero_()
    rng, every, found = np.random.default_rng(0), np.ones((LENGTH, SEATS), bool), []
    for version in range(50):
        seen = np.tile(rng.normal(size=(SEATS, 4)).astype(np.float32), (LENGTH, 1))
        rewards = np.broadcast_to(reward(rng), every.shape).astype(np.float32).ravel()
        actions, log_probs = np.zeros(len(seen), int), np.full(len(seen), -np.log(2), np.float32)
        arrays = seen, actions, log_probs, rewards, rewards, seen[:0]
        segment = Segment(version, every, every, ~every, *arrays, MetricsAccumulator())
        found.append(learner.update([segment], 0)["critic_gradient_signal"])
    return np.mean(found[10:])


def test_a_larger_minibatch_has_more_signal():
    def reward(rng):
        return 0.1 + rng.normal(size=(LENGTH, SEATS))

    assert 0.1 < mean_signal(reward, batch_steps=48) < mean_signal(reward) - 0.2


def test_luck_that_the_steps_of_a_match_share_is_no_signal():
    assert mean_signal(lambda rng: rng.normal(size=SEATS // 2).repeat(2)) < 0.3
