from dataclasses import replace

import numpy as np
import pytest
import torch

from scrim.algorithms.ppo import PPO
from scrim.algorithms.settings import PPOSettings
from scrim.errors import UserError
from scrim.games.spaces import ActionSpace, ObservationSpace
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from tests.toy import Toy, ToyMatches, toy_collector

CONV = {"network": "conv", "trunk": [32], "shared": True, "actor": [], "critic": []}


def model_spec(shapes, pixels=True, **settings):
    observation_space, settings = (
        ObservationSpace(shapes=shapes, pixels=pixels),
        PolicySettings(**CONV | settings),
    )
    return ModelSpec(
        settings=settings, observation_space=observation_space, actions=ActionSpace.of(2)
    )


class Spot(Toy):
    """A spot of 2 × 2 pixels. Action 0 pays where it is in the left half, and 1 in the right."""

    observation_space = ObservationSpace(shapes={"observation": (8, 12, 3)}, pixels=True)

    def observe(self, matches, which=None):
        cues = (matches.cues if which is None else matches.cues[which]).ravel()
        rows, columns = matches.rng.integers((4, 3), size=(len(cues), 2)).T
        images = np.zeros((len(cues), 4, 6, 3), np.uint8)
        images[np.arange(len(cues)), rows, 3 * cues + columns, 0] = 255
        return (
            images.repeat(2, axis=1)
            .repeat(2, axis=2)
            .reshape(len(cues), self.observation_space.size)
        )


def test_it_learns_which_half_a_spot_is_in():
    game = Spot(lambda matches: matches.actions == matches.answered)
    ppo = PPOSettings(
        device="cpu", threads=1, batch_steps=128, actor_lr=3e-3, entropy=0.05, gamma=0
    )
    learner = PPO(model_spec(game.observation_space.shapes), ppo, 1, seed=0)
    collector = toy_collector(game, lambda serial, age: "", learner.actor, count=32, length=8)
    for _ in range(25):
        segment = collector.collect(0)["bot"]
        assert segment.observations.dtype == np.uint8
        learner.update([replace(segment, version=learner.updates)], 0)
    matches = ToyMatches(200, None)
    matches.step(1)
    with torch.no_grad():
        best = learner.actor(torch.from_numpy(game.observe(matches))).argmax(dim=1)
    assert (best.numpy() == matches.cues.ravel()).mean() > 0.97


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 7, 3), (12, 20, 3), (13, 9, 4)])
def test_every_pixel_of_any_image_counts(shape):
    actor, _ = model_spec({"observation": shape}).networks(seed=0)
    images = 255 * torch.rand(16, int(np.prod(shape)), generator=torch.Generator().manual_seed(0))
    (gradients,) = torch.autograd.grad(actor(images.requires_grad_()).sum(), images)
    assert (gradients != 0).any(dim=0).all()


def test_several_images_and_a_vector_all_reach_the_output():
    plan = model_spec({"map": (8, 8, 1), "fuel": (2,), "view": (4, 6, 3)}, pixels=False)
    inputs = torch.ones(1, plan.observation_space.size, requires_grad=True)
    (gradients,) = torch.autograd.grad(plan.networks(seed=0)[0](inputs).sum(), inputs)
    assert all(part.any() for part in plan.observation_space.split(gradients).values())


def test_it_refuses_an_observation_with_no_image():
    with pytest.raises(UserError, match="needs an image"):
        model_spec({"observation": (52,)}).networks(seed=0)


def test_each_layer_needs_a_kernel_and_a_stride():
    with pytest.raises(ValueError, match="expected 3 numbers"):
        PolicySettings(conv={"channels": [8, 8, 8]})


def test_an_absent_value_is_read_as_zero():
    plan = model_spec({"observation": (3,)}, False, network="mlp", absent_value=-100)
    outputs = plan.networks(seed=0)[0](torch.tensor([[1, -100, 2], [1, 0, 2], [1, -99, 2.0]]))
    assert torch.allclose(outputs[0], outputs[1]) and not torch.allclose(outputs[0], outputs[2])
