import numpy as np
import pytest
import torch
from pytest import approx

import scrim
from scrim.games.spaces import ActionSpace, ObservationSpace
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from tests.models.quiz import Quiz
from tests.running import newest

HEADS = {"discrete": 3, "multi_discrete": [3, 2], "continuous": {"floats": 1}}
NETWORKS = {
    "mlp": {},
    "shared": {"trunk": [32], "shared": True, "actor": [], "layer_norm": True},
    "normalised": {"normalise_observations": True, "activation": "silu"},
    "attention": {"network": "attention", "attention": {"width": 16, "blocks": 2}},
    "own": {"network": "tests.models.quiz:Summed", "options": {"width": 16}},
}


def train(run, policy, updates=20, ppo=None, **game):
    rates = {"actor_lr": [[0, 0.006], [10_000, 0.0005]], "critic_lr": 0.004, "entropy": 0}
    tables = {
        "game": {"env": Quiz} | game,
        "policy": {"actor": [32], "critic": [32]} | policy,
        "ppo": {"iteration_steps": 512, "batch_steps": 128, "threads": 1} | rates | (ppo or {}),
        "workers": {"count": 0, "segment_steps": 2},
    }
    scrim.train(tables, run, steps=512 * updates)
    return scrim.load_policy(run)


def answers(policy, **options):
    quiz = Quiz(200, np.random.default_rng(1), **options)
    quiz.reset(None)
    return quiz, policy.act(quiz.observe())[:, 0]


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("head", HEADS)
def test_each_head_and_network_learns_the_best_policy(run, head, network):
    quiz, actions = answers(train(run, NETWORKS[network], actions=HEADS[head]))
    assert quiz.error(actions).mean() < (0.1 if head == "continuous" else 1e-9)


@pytest.mark.cuda
@pytest.mark.parametrize(("head", "network"), [*zip([*HEADS] * 2, NETWORKS, strict=False)])
def test_each_learns_on_cuda(run, head, network):
    policy = train(run, NETWORKS[network], ppo={"device": "cuda"}, actions=HEADS[head])
    quiz, actions = answers(policy)
    assert quiz.error(actions).mean() < (0.1 if head == "continuous" else 1e-9)


def test_a_masked_action_is_never_taken_however_much_it_pays(run):
    policy = train(run, {}, updates=3, options={"masked": True})
    quiz, actions = answers(policy, masked=True)
    assert (actions != quiz.cue).all()
    assert policy.probabilities(quiz.observe())[range(200), 0, quiz.cue].max() == 0


def test_a_frozen_policy_keeps_its_shared_trunk(run):
    train(run, NETWORKS["shared"], updates=0)
    before = newest(run)
    train(run, NETWORKS["shared"], updates=2, ppo={"freeze_policy": 2})
    after = newest(run)
    for name, changed in (("actor", False), ("critic", True)):
        old, new = before.under(name), after.under(name)
        assert any((old[key] != new[key]).any() for key in old) == changed


def test_attention_ignores_the_order_of_entities_and_the_absent_ones():
    observation_space = ObservationSpace(shapes={"self": (2,), "entities": (4, 3), "present": (4,)})
    settings = PolicySettings(network="attention")
    _, critic = ModelSpec(
        settings=settings, observation_space=observation_space, actions=ActionSpace.of(2)
    ).networks(0)
    entities = np.random.default_rng(0).normal(size=(4, 3))

    def value(order, present):
        parts = {"self": np.ones(2), "entities": entities[order], "present": np.array(present)}
        with torch.no_grad():
            return float(critic(torch.from_numpy(observation_space.join(parts, 0))[None]))

    first = value([0, 1, 2, 3], [1, 1, 0, 0])
    assert value([3, 3, 1, 0], [0, 0, 1, 1]) == approx(first, abs=1e-6)
    assert value([0, 1, 2, 3], [1, 1, 1, 0]) != approx(first, abs=1e-4)
