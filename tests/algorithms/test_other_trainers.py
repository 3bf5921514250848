"""The settings that make PPO update as other trainers do."""

from dataclasses import replace

import pytest
from pytest import approx

from scrim.algorithms.settings import PPOSettings
from tests.algorithms.test_ppo import some_segment
from tests.toy import toy_learner, watch_minibatches


def test_each_gradient_step_draws_a_batch_of_its_own(monkeypatch):
    learner, drawn = toy_learner(gradient_steps=7, batch_steps=10), watch_minibatches(monkeypatch)
    learner.update([some_segment()], 0)
    assert [len(rows) for rows in set(map(frozenset, drawn))] == [10] * 7
    with pytest.raises(ValueError, match="gradient_steps"):
        PPOSettings(gradient_steps=7, epochs=2)


@pytest.mark.parametrize(("normalise", "loss"), [(True, 0), (False, -100)])
def test_advantages_keep_their_size_unless_they_are_normalised(normalise, loss):
    segment = some_segment()
    learner = toy_learner(normalise_advantages=normalise, gamma=0, scale_rewards=False)
    metrics = learner.update([replace(segment, rewards=segment.rewards * 0 + 100)], 0)
    assert metrics["policy_loss"] == approx(loss, abs=1)
