"""A segment's end does not cut GAE's trace."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx

from scrim.algorithms.batch import make_batch
from scrim.algorithms.lookahead import NEGLIGIBLE, Lookahead
from tests.toy import Rota, Toy, mixed_endings, toy_collector, toy_learner

GAMMA, LAMBDA = 0.99, 0.95
GAME = Toy(lambda matches: np.cos(matches.serial + matches.age)[:, None])


def endless(serial, age):
    return ""


def by_step(batch):
    """The advantage and the target of each (episode, age, seat)."""
    steps = map(tuple, (batch.observations[:, :3] * 100).round().int().tolist())
    return list(zip(steps, torch.stack([batch.advantages, batch.targets], 1).tolist(), strict=True))


def valued(learner, segments):
    rewards = np.concatenate([segment.rewards for segment in segments])
    return make_batch(segments, rewards, learner.critic, learner.device, GAMMA, LAMBDA)


@pytest.mark.parametrize("order", [[[0], [1], [2], [3]], [[0, 1, 2], [3]], [[1, 0], [3, 2]]])
def test_short_segments_give_the_advantages_of_one_long_one(order, monkeypatch):
    monkeypatch.setattr("scrim.algorithms.lookahead.NEGLIGIBLE", 0)
    monkeypatch.setattr("scrim.algorithms.lookahead.LEAST_SHARE", 0)
    learner = toy_learner()
    long, short = (
        toy_collector(GAME, mixed_endings, lineups=Rota(("bot", "bot"), ("x", "bot")), length=n)
        for n in (40, 5)
    )
    wanted = dict(by_step(valued(learner, [long.collect(0)["bot"]])))
    lookahead, found = Lookahead(learner.device), []
    for _ in range(2):
        segments = [short.collect(0)["bot"] for _ in range(4)]
        for update in ([segments[at] for at in own] for own in order):
            ready = lookahead.ready(valued(learner, update), update, GAMMA * LAMBDA, most=100)
            found += by_step(ready.batch)
    assert len(dict(found)) == len(found) > 0.6 * len(wanted)
    for step, numbers in found:
        assert numbers == approx(wanted[step], abs=1e-4)


@pytest.mark.parametrize(("length", "cut_short"), [(32, 9.9), (24, 8.5)])
def test_the_horizon_is_what_lambda_promises(length, cut_short):
    def horizon(**settings):
        """With a reward of 1 a step and a critic of 0, an advantage is its trace's length."""
        fixed = {"scale_rewards": False, "normalise_advantages": False, "critic_lr": 0}
        learner = toy_learner(GAMMA, gae_lambda=LAMBDA, actor_lr=0, **fixed, **settings)
        learner.critic.output.weight.data.zero_()
        collector = toy_collector(Toy(lambda _: 1), endless, learner.actor, count=1, length=length)
        for version in range(6):
            metrics = learner.update([replace(collector.collect(0)["bot"], version=version)], 0)
        assert metrics["gae_horizon"] == approx(-metrics["policy_loss"], rel=1e-3)
        return metrics["gae_horizon"]

    promised = 1 / (1 - GAMMA * LAMBDA)
    assert (1 - NEGLIGIBLE) * promised < horizon() < promised
    assert horizon(lookahead=0) == approx(cut_short, abs=0.3)


def test_the_steps_of_a_worker_that_has_gone_wait_no_longer_than_allowed():
    learner, sizes = toy_learner(), []
    lookahead = Lookahead(learner.device)
    for _ in range(6):  # each time from a new worker
        segments = [toy_collector(GAME, endless).collect(0)["bot"]]
        sizes.append(len(lookahead.ready(valued(learner, segments), segments, 0.99, most=2).batch))
    assert min(sizes) >= 128
    assert 6 * 256 - sum(sizes) <= 2 * 256
    assert sizes[-1] == 256


@pytest.mark.parametrize(("decay", "waits"), [(0.84, False), (0.9, True)])
def test_no_step_waits_where_a_segment_cuts_little_of_the_horizon(decay, waits):
    learner = toy_learner()
    segments = [toy_collector(GAME, endless, length=32).collect(0)["bot"]]
    ready = Lookahead(learner.device).ready(valued(learner, segments), segments, decay, most=4)
    assert (len(ready.batch) < segments[0].steps) == waits
