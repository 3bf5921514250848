"""The checkpoints of GigaLearn and RLGymPPO_CPP."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

import scrim
from scrim.models.weights import load_weights
from tests.running import newest

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = np.load(SAMPLES / "gigalearn.npz")
LEAKY = ("--set", "policy.activation=leaky_relu")
STATS = {"total_timesteps": 5000, "return_stat": {"count": 11, "mean": 2.0, "var": 90.0}}


@pytest.fixture
def folder():
    path = shutil.copytree(SAMPLES / "gigalearn", Path("checkpoints", "5000"))
    (path / "RUNNING_STATS.json").write_text(json.dumps(STATS))
    return path


def logits(run, inputs=EXPECTED["x"]):
    nothing_masked = np.ones((len(inputs), 90), np.float32)
    return scrim.load_policy(run).actor.outputs(np.hstack([inputs, nothing_masked]))


def test_it_computes_what_libtorch_did_and_trains_on(cli, run, folder):
    shutil.copytree(folder, "checkpoints/policy_versions/9000")
    cli("import", "checkpoints", "--out", run, "--points", 0, *LEAKY)
    np.testing.assert_allclose(logits(run), EXPECTED["logits"], atol=1e-5)
    saved, policy = newest(run), scrim.load_policy(run)
    assert (policy.game.action_delay, policy.game.action_masks) == (7, "gigalearn")
    _, critic = policy.actor.model_spec.networks(0)
    load_weights(critic, saved.under("critic"))
    values = critic(torch.tensor(EXPECTED["x"])).detach()
    np.testing.assert_allclose(values, EXPECTED["values"], atol=1e-5)
    index = [name for name, _ in policy.actor.named_parameters()].index("hidden.linears.1.weight")
    assert (saved.arrays[f"adam/actor/{index}/exp_avg"] == EXPECTED["moment"]).all()
    assert saved.arrays["returns/variance"] == 9
    small = ["ppo.iteration_steps=128", "workers.segment_steps=8", "league.evaluation_share=0"]
    cli("train", "--out", run, "--steps", 1, "--workers", 0, *(f"--set={s}" for s in small))
    assert scrim.load_policy(run).age == 5128
    assert newest(run).arrays["adam/actor/0/step"] == newest(run).arrays["adam/critic/0/step"] == 5


def test_a_released_bot_of_any_name_finds_its_trunk_and_keeps_a_new_critic_off_it(cli, run, folder):
    (folder / "POLICY.lt").rename(folder / "best")
    (folder / "SHARED_HEAD.lt").rename(folder / "shared_head.lt")
    said = cli(
        "import", folder / "best", "--config", "starter", "--out", run, "--points", 0, *LEAKY
    )
    assert "No count of steps" in said.out and "critic is new" in said.out
    np.testing.assert_allclose(logits(run), EXPECTED["logits"], atol=1e-5)
    assert not scrim.load_policy(run).settings.shared


def test_standardised_observations_are_scaled_within_gigalearns_limits(cli, run, folder):
    means, variances = np.linspace(-4, 4, 109), np.linspace(1e-4, 4, 109)
    seen = {"count": 11, "means": means.tolist(), "vars": (10 * variances).tolist()}
    (folder / "RUNNING_STATS.json").write_text(json.dumps({"obs_stat": seen}))
    cli("import", folder, "--out", run, "--points", 0, *LEAKY)
    raw = EXPECTED["x"] * np.maximum(variances**0.5, 0.1) + means.clip(-3, 3)
    np.testing.assert_allclose(logits(run, raw.astype("f4")), EXPECTED["logits"], atol=1e-3)


def test_a_policy_with_no_trunk_or_norm_is_rlgymppo_cpps_and_has_no_mask(cli, run):
    assert (
        "RLGymPPO_CPP" in cli("import", SAMPLES / "PPO_POLICY.lt", "--out", run, "--points", 0).out
    )
    game = scrim.load_policy(run).game
    assert (game.observation.name, game.observation.team_size) == ("gigalearn_default", 3)
    assert (game.action_delay, game.action_masks) == (7, False)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("CRITIC.lt", "a critic"), ("SHARED_HEAD.lt", "trunk"), ("POLICY_OPTIM.lt", "optimiser")],
)
def test_a_file_that_is_no_policy_is_named_for_what_it_is(cli, run, folder, name, cause):
    assert cause in cli("import", folder / name, "--out", run, code=2).err


def test_a_missing_trunk_is_asked_for(cli, run, folder):
    (folder / "SHARED_HEAD.lt").unlink()
    assert "SHARED_HEAD.lt" in cli("import", folder, "--out", run, code=2).err


class Code:
    def __reduce__(self):
        return open, ("ran", "w")


# A tensor of a trillion numbers, all of them the same four bytes.
ENDLESS = (
    b"ctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\nFloatStorage\nV0\ntQ"
    b"I0\n(I1000000\nI1000000\nt(I0\nI0\nttR."
)


@pytest.mark.parametrize(
    ("index", "cause"),
    [(pickle.dumps(Code()), "none"), (ENDLESS, "limit"), (b"Nr\xff\xff\xff\x7f.", "damaged")],
)
def test_an_archive_can_neither_run_code_nor_claim_memory(cli, run, folder, index, cause):
    with zipfile.ZipFile(folder / "POLICY.lt") as old, zipfile.ZipFile("bad.lt", "w") as new:
        for name in old.namelist():
            new.writestr(name, index if name.endswith("data.pkl") else old.read(name))
    assert cause in cli("import", "bad.lt", "--out", run, code=2).err
    assert not Path("ran").exists()
