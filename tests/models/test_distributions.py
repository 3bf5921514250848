import math

import numpy as np
import pytest
import torch
from pytest import approx
from torch import distributions

from scrim.games.spaces import ActionSpace
from scrim.models.distributions import head_for

SPACES = [90, [3, 5, 2], {"floats": 3}]


def outputs_for(actions, rows):
    return torch.randn(rows, actions.outputs, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("temperature", "shares"), [(0, [0, 0, 1]), (0.5, [0.1, 0, 0.9])])
def test_temperature_sharpens_the_choice(temperature, shares):
    logits = torch.tensor([0.25, 0, 0.75]).log().expand(20_000, 3)
    actions = ActionSpace.of(3).choose(logits.numpy(), temperature, np.random.default_rng(0))
    assert np.bincount(actions) / 20_000 == approx(shares, abs=0.01)


@pytest.mark.parametrize("space", SPACES)
def test_samples_follow_the_log_probabilities_and_entropy_that_the_learner_works_out(space):
    actions = ActionSpace.of(space)
    head, outputs = head_for(actions), outputs_for(actions, 1).expand(20_000, -1)
    noise = torch.from_numpy(actions.noise(20_000, np.random.default_rng(0)))
    drawn, log_probs = map(np.asarray, head.sample(outputs, noise))
    judged, entropy = head.log_prob_and_entropy(outputs, torch.from_numpy(drawn))
    assert drawn.shape == (20_000, *actions.shape)
    assert actions.allows(drawn)
    assert log_probs == approx(judged.numpy(), abs=1e-4)
    assert -log_probs.mean() == approx(float(entropy[0]), abs=0.03)


def test_uneven_axes_are_independent_categoricals():
    actions = ActionSpace.of([3, 5, 2])
    outputs, chosen = outputs_for(actions, 4), torch.tensor([[2, 4, 1]] * 4)
    axes = [distributions.Categorical(logits=part) for part in outputs.split([3, 5, 2], dim=1)]
    log_probs, entropy = head_for(actions).log_prob_and_entropy(outputs, chosen)
    assert log_probs == approx(sum(a.log_prob(c) for a, c in zip(axes, chosen.T, strict=True)))
    assert entropy == approx(sum(axis.entropy() for axis in axes))


def test_a_continuous_density_integrates_to_one():
    points = torch.linspace(-8, 8, 4001)[:, None]
    log_probs, _ = head_for(ActionSpace(floats=1)).log_prob_and_entropy(
        torch.tensor([[0.4, 0.3]]), points
    )
    assert math.fsum(log_probs.exp().tolist()) * 16 / 4000 == approx(1, abs=1e-4)


@pytest.mark.parametrize("space", SPACES)
def test_players_choose_in_numpy_what_the_learner_would_sample(space):
    actions = ActionSpace.of(space)
    outputs, head = outputs_for(actions, 50), head_for(actions)
    noise = torch.from_numpy(actions.noise(50, np.random.default_rng(0)))
    best, drawn = (actions.choose(outputs.numpy(), t, np.random.default_rng(0)) for t in (0, 1))
    expected, log_probs = head.sample(outputs, noise)
    assert drawn == approx(np.asarray(expected), abs=1e-5)
    assert (head.log_prob(outputs, torch.from_numpy(best)) >= log_probs - 1e-5).all()
