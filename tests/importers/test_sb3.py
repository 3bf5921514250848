"""Zips that are laid out as Stable-Baselines3 saves them."""

import base64
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import scrim
from scrim.errors import UserError
from scrim.importers.finding import policy_file
from scrim.importers.trainers import read_checkpoint
from tests.running import newest

SEEN = torch.from_numpy(np.random.default_rng(0).normal(size=(32, 107)).astype(np.float32))


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


class MlpPolicy(nn.Module):
    def __init__(self, outputs=21, shared=True, activation=nn.Tanh):
        super().__init__()
        torch.manual_seed(0)
        if outputs == 8:
            self.log_std = nn.Parameter(torch.full((8,), -1.0))
        self.mlp_extractor, size = nn.Module(), 12 if shared else 107
        self.mlp_extractor.shared_net = nn.Sequential(*[nn.Linear(107, 12), activation()] * shared)
        for name in ("policy_net", "value_net"):
            setattr(self.mlp_extractor, name, nn.Sequential(nn.Linear(size, 6), activation()))
        self.action_net, self.value_net = nn.Linear(6, outputs), nn.Linear(6, 1)
        self.options = {} if activation is nn.Tanh else {"activation_fn": str(activation)}

    def forward(self, seen):
        features = self.mlp_extractor.shared_net(seen)
        value = self.value_net(self.mlp_extractor.value_net(features))
        return self.action_net(self.mlp_extractor.policy_net(features)), value

    def save(self, path="bot.zip", more=()):
        adam = torch.optim.Adam(self.parameters())
        (sum(part.sum() for part in self(SEEN)) + getattr(self, "log_std", SEEN).sum()).backward()
        adam.step()
        pickled = {":serialized:": base64.b64encode(pickle.dumps(Trap())).decode()}
        settings = {
            "policy_kwargs": pickled | self.options,
            "action_space": pickled | {"low": str(-np.ones(8)), "high": str(np.ones(8))},
            "num_timesteps": 5000,
        }
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("data", json.dumps(settings))
            for name, saved in (
                ("policy", self.state_dict()),
                ("policy.optimizer", adam.state_dict()),
            ):
                with archive.open(f"{name}.pth", "w") as file:
                    torch.save(saved | dict(more), file)
        return adam


@pytest.mark.parametrize(("shared", "activation"), [(True, nn.Tanh), (False, nn.LeakyReLU)])
def test_it_plays_the_same_and_keeps_its_critic_and_optimiser(cli, run, shared, activation):
    adam = (model := MlpPolicy(shared=shared, activation=activation)).save()
    said = cli("import", "bot.zip", "--out", run, "--points", 0).out
    assert "Stable-Baselines3" in said and "rlgym1_advanced" in said
    due = torch.cat([axis.softmax(1) for axis in model(SEEN)[0].split([3] * 5 + [2] * 3, 1)], 1)
    np.testing.assert_allclose(scrim.load_policy(run).probabilities(SEEN), due.detach(), atol=1e-6)
    arrays = newest(run).arrays
    np.testing.assert_array_equal(arrays["critic/output.weight"], model.value_net.weight.detach())
    moment = adam.state[model.mlp_extractor.value_net[0].weight]["exp_avg"]
    np.testing.assert_array_equal(arrays["adam/critic/0/exp_avg"], moment)
    assert not Path("unpickled").exists()


def test_continuous_actions_stay_near_the_clipped_ones(cli, run):
    model = MlpPolicy(outputs=8)
    model.action_net.weight.data *= 5
    model.save()
    cli("import", "bot.zip", "--out", run, "--points", 0)
    due = model(SEEN)[0].detach().numpy()
    assert (abs(due) > 1).any()
    assert abs(scrim.load_policy(run).act(SEEN) - due.clip(-1, 1)).max() < 0.12


@pytest.mark.parametrize(
    ("activation", "more", "message"),
    [
        (nn.ELU, {}, "the activation ELU"),
        (nn.Tanh, {"lstm_actor.weight": torch.zeros(1)}, "cannot import: lstm_actor"),
        (nn.Tanh, {"code": Trap()}, "more than tensors"),
    ],
)
def test_what_cannot_be_imported_is_named(activation, more, message):
    MlpPolicy(activation=activation).save(more=more)
    with pytest.raises(UserError, match=message):
        read_checkpoint(Path("bot.zip"))
    assert not Path("unpickled").exists()


def test_a_folder_of_checkpoints_gives_the_newest():
    for steps in (900, 1000):
        Path(f"rl_model_{steps}_steps.zip").touch()
    assert policy_file(Path()).name == "rl_model_1000_steps.zip"
