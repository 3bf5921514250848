import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from torch.jit._serialization import load

from scrim.games.registry import open_game
from scrim.models.distributions import Gaussian
from scrim.players.policy_player import PolicyPlayer
from tests.export.exporting import export, saved_policy
from tests.running import train

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.load`")

NETWORKS = """
import torch
from torch import nn

class Gated(nn.Module):
    def __init__(self, shapes, width):
        super().__init__()
        self.linear = nn.Linear(shapes["observation"][0], 2 * width)
        self.norm, self.drop = nn.BatchNorm1d(2 * width), nn.Dropout(0.5)

    def forward(self, parts):
        value, gate = self.drop(self.norm(self.linear(parts["observation"]))).chunk(2, dim=1)
        return value * gate.sigmoid()

class Modern(Gated):
    def forward(self, parts):
        return torch.asinh(self.linear(parts["observation"]))

class Mindful(Gated):
    def forward(self, parts):
        self.calls = getattr(self, "calls", 0) + 1
        return self.linear(parts["observation"]) + self.calls

class Moody(Gated):
    def forward(self, parts):
        x = self.linear(parts["observation"])
        return x if x.shape[0] > 2 and x.std() > 0 else -x
"""
OWN = {"options": {"width": 8}}
KINDS = {
    "plain": ({}, {}),
    "normalised": ({"observation": "default"}, {"normalise_observations": True}),
    "mirrored": ({"observation": {"mirror": True}, "action_masks": True}, {}),
    "layer norm": ({}, {"layer_norm": True, "activation": "gelu"}),
    "shared trunk": ({}, {"trunk": [12], "shared": True, "activation": "silu"}),
    "masks": ({"action_masks": True, "actions": "table373"}, {"activation": "leaky_relu"}),
    "multi-discrete": ({"actions": "multi_discrete", "action_masks": True}, {"activation": "tanh"}),
    "continuous": ({"actions": "continuous"}, {"normalise_observations": True}),
    "attention": (
        {"observation": "entities", "observation_extras": ["timers"]},
        {"network": "attention", "attention": {"width": 8, "blocks": 2}},
    ),
    "tanks": ({"name": "tanks"}, {}),
    "images": ({"name": "tanks", "observation": "image"}, {"network": "conv"}),
    "pettingzoo": ({"env": "pettingzoo.classic.rps_v2:parallel_env"}, {}),
    "own": ({}, {"network": "my_networks:Gated"} | OWN),
}


@pytest.fixture(autouse=True)
def networks(own_folders):
    Path("my_networks.py").write_text(NETWORKS)


def seen_in_play(policy):
    """Not what the export was checked on, and for attention a mode that it never met."""
    game = open_game(policy.game)
    mode = "3v2" if policy.settings.network == "attention" else next(iter(game.modes))
    matches, player = game.episodes(mode, 7, 5, 0), PolicyPlayer(policy.actor, game, 1.0, 5)
    for _ in range(20):
        player.act(matches, np.arange(7 * len(matches.teams)))
        matches.step(game.tick_skip)
        if (over := matches.check_done().over).any():
            matches.reset(over, 0)
    return game.observe(matches).copy()


def run_file(to, path, observations):
    if to == "onnx":
        session = onnxruntime.InferenceSession(path)
        names = [output.name for output in session.get_outputs()]
        assert names[0] == "logits"
        return dict(zip(names, session.run(None, {"observation": observations}), strict=True))
    module, batch = load(path), torch.from_numpy(observations)
    names = [name for name in ("action", "probabilities", "deviation") if hasattr(module, name)]
    return {"logits": module(batch).numpy()} | {n: getattr(module, n)(batch).numpy() for n in names}


def assert_same_answers(policy, to, path):
    many = seen_in_play(policy)
    for observations in (many, many[3:4]):
        found = run_file(to, path, observations)
        np.testing.assert_allclose(found["action"], policy.act(observations), atol=1e-5)
        if choices := policy.actor.model_spec.actions.choices:
            due = policy.probabilities(observations)
            axes = torch.from_numpy(found["logits"]).split(list(choices), dim=1)
            from_logits = torch.cat([axis.softmax(dim=1) for axis in axes], dim=1).numpy()
            assert abs(from_logits - due).max() < 1e-5
            assert abs(found["probabilities"] - due).max() < 1e-5
        else:
            _, log_deviation = Gaussian().parameters(policy.actor(torch.from_numpy(observations)))
            assert abs(found["deviation"] - log_deviation.exp().detach().numpy()).max() < 1e-5
    assert run_file(to, path, many)["logits"].std(axis=0).max() > 0.01, "the input matters"


@pytest.mark.parametrize("to", ["onnx", "torchscript"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_gives_the_policys_probabilities(cli, to, kind):
    game, settings = KINDS[kind]
    policy = saved_policy(game, **settings)
    export(cli, to, "new/file")
    assert_same_answers(policy, to, "new/file")


def test_a_layer_that_tracing_lacks_goes_through_the_newer_exporter(cli, tmp_path):
    policy = saved_policy(network="my_networks:Modern", **OWN)
    export(cli, "onnx", "file")
    assert_same_answers(policy, "onnx", "file")
    assert tmp_path.name.encode() not in Path("file").read_bytes()


def test_a_network_that_would_be_misread_is_refused(cli):
    saved_policy(network="my_networks:Moody", **OWN)
    error = export(cli, "torchscript", "file", code=2).err
    assert "my_networks:Moody" in error and "differ from the policy's" in error
    assert not Path("file").exists()


@pytest.mark.parametrize("to", ["onnx", "torchscript", "rlbot"])
def test_a_network_that_keeps_state_is_refused(cli, to):
    saved_policy(network="my_networks:Mindful", **OWN)
    error = export(cli, to, "file", code=2).err
    assert "my_networks:Mindful" in error and "keeps state" in error
    assert not Path("file").exists()


def test_a_run_is_exported_with_metadata_on_how_to_use_it(cli, run):
    train(run, 1, {"game.tick_skip": 4})
    cli("export", run, "--to", " ONNX ", "--out", "a.onnx")
    cli("export", run, "--to", "TorchScript", "--out", "a.pt")
    meta = onnxruntime.InferenceSession("a.onnx").get_modelmeta()
    metadata = json.loads(meta.custom_metadata_map["scrim"])
    assert metadata["game"]["tick_skip"] == 4 and metadata["actions"]["choices"] == [90]
    with zipfile.ZipFile("a.pt") as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("extra/scrim.json"))
        assert json.loads(archive.read(name)) == metadata


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("policy.safetensors --to onxx --out a", "Did you mean onnx?"),
        ("policy.safetensors --to onnx --out policy.safetensors", "already exists"),
        ("policy.safetensors --to rlbot --out .", "already exists"),
        ("policy.safetensors --to onnx --out a --kickoff", "for --to rlbot"),
        ("policy.safetensors --to rlbot --out a --temperature nan", "0 or more"),
        ("policy.safetensors --to rlbot --out a --include lost.npy", "no file lost.npy"),
        ("chaser --to onnx --out a", "not a policy"),
        ("nowhere --to onnx --out a", "no run"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, arguments, message):
    saved_policy()
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    assert message in cli("export", *arguments.split(), code=2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_extra_gets_its_install_line(cli, monkeypatch):
    saved_policy()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "onnxruntime", None)
        assert '".[onnx]"' in export(cli, "rlbot", "a", code=2).err


@pytest.mark.parametrize(("to", "file"), [("onnx", "starter.onnx"), ("torchscript", "starter.pt")])
def test_the_manuals_example_runs_and_an_input_of_another_size_is_refused(cli, to, file):
    saved_policy({"observation": {"mirror": True, "extended": True}, "action_masks": True})
    export(cli, to, file)
    page = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")
    (example,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.S) if file in code]
    exec(example, names := {})
    assert names["logits"].shape == (1, 90) and names["logits"].min() > -100
    for shape in [(1, 116), (1, 207), (2, 103)]:
        with pytest.raises(Exception, match="206"):
            run_file(to, file, np.ones(shape, np.float32))
