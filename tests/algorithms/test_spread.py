from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx

from scrim.algorithms.spread import OUTLIER, WIDEST, inverse_spreads, normalised
from tests.toy import Toy, mixed_endings, toy_collector, toy_learner

STEPS = 4000


def calm_and_wild(ratio):
    """The first feature tells them apart, the second is always 0, and the others are noise."""
    rng = np.random.default_rng(0)
    wild = np.arange(STEPS) % 2
    features = np.column_stack([wild, 0 * wild, rng.normal(size=(STEPS, 6))])
    advantages = rng.normal(size=STEPS) * ratio**wild
    return torch.tensor(features).float(), torch.tensor(advantages).float()


def test_calm_states_count_about_as_much_more_as_their_advantages_are_smaller():
    scales = inverse_spreads(*calm_and_wild(4))
    assert scales[::2].median() / scales[1::2].median() == approx(3.2, abs=0.5)  # less the floor


def test_no_state_counts_without_limit():
    features, advantages = calm_and_wild(4)
    features[:2, 0] = torch.tensor([-50, 50])
    scales = inverse_spreads(features, advantages)
    assert scales.min() >= 1 / WIDEST - 1e-6
    assert scales.max() <= WIDEST
    features[:2, 0] = torch.tensor([-5, 5])
    assert inverse_spreads(features, advantages)[:2].tolist() == approx([WIDEST, 1 / WIDEST])


def test_a_step_is_not_weighed_by_its_own_luck():
    rng = np.random.default_rng(0)
    features, advantages = (torch.tensor(rng.normal(size=s)).float() for s in ((300, 256), 300))
    scales = inverse_spreads(features, advantages)
    assert abs(np.corrcoef(scales, advantages.abs())[0, 1]) < 0.25


@pytest.mark.parametrize("steps", [1, 5, 500])
def test_steps_that_are_all_alike_count_alike(steps):
    assert inverse_spreads(torch.ones(steps, 8), torch.zeros(steps)) == approx(torch.ones(steps))


def test_outliers_are_clipped_after_scaling():
    advantages, scales = torch.ones(100), torch.full((100,), 2.0)
    advantages[0] = -30
    deviation = (4 * (99 + 900) / 100) ** 0.5
    assert normalised(advantages, scales).tolist() == approx([-OUTLIER * deviation] + [2] * 99)


def test_it_changes_what_the_actor_learns_and_not_what_the_critic_does():
    game = Toy(lambda matches: matches.actions * (1 + matches.age[:, None] ** 2))
    segment = replace(toy_collector(game, mixed_endings).collect(0)["bot"], serial=None)
    plain, even = (toy_learner(normalise_by_state=on) for on in (False, True))
    for learner in (plain, even):
        learner.update([segment], 0)
    assert torch.equal(plain.critic.output.weight.grad, even.critic.output.weight.grad)
    assert not torch.allclose(plain.actor.output.weight.grad, even.actor.output.weight.grad)


def test_it_can_be_turned_on_and_off_while_steps_wait():
    learner = toy_learner(gae_lambda=0.99, reuse=1)
    collector = toy_collector(Toy(lambda matches: matches.actions), mixed_endings, length=4)
    for on in (False, True, False):
        learner.configure(learner.settings.model_copy(update={"normalise_by_state": on}))
        assert learner.update([collector.collect(0)["bot"]], 0)["skipped_batches"] == 0
