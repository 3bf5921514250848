import json
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx

import scrim
from tests.running import newest, train


def read(folder, name):
    return torch.load(Path(folder, f"{name}.pt"), weights_only=True)


def test_the_way_back_gives_the_files_that_rlgym_ppo_wrote(cli, run, shared):
    real = shared / "checkpoints" / "rlgym-ppo"
    cli("import", real, "--out", run, "--points", 0)
    assert "standardize_obs=False" in cli("export", run, "--to", "rlgym-ppo", "--out", "back").out
    for name in ("PPO_POLICY", "PPO_VALUE_NET"):
        torch.testing.assert_close(read("back", name), read(real, name), rtol=0, atol=0)
        ours, theirs = (read(folder, f"{name}_OPTIMIZER") for folder in ("back", real))
        torch.testing.assert_close(ours["state"], theirs["state"], rtol=0, atol=0)
    ours, theirs = (
        json.loads(Path(f, "BOOK_KEEPING_VARS.json").read_text()) for f in ("back", real)
    )
    assert ours.keys() == theirs.keys()
    assert ours["cumulative_timesteps"] == theirs["cumulative_timesteps"]
    ours, theirs = ours["reward_running_stats"], theirs["reward_running_stats"]
    assert ours["var"][0] / (ours["count"] - 1) == approx(theirs["var"][0] / (theirs["count"] - 1))


def test_rlgym_ppos_scaling_of_inputs_outlasts_training(cli, run, shared):
    real = read(shared / "checkpoints" / "rlgym-ppo", "PPO_POLICY")
    torch.save(real, "PPO_POLICY.pt")
    seen = {"mean": [0.5] * 92, "var": [40] * 92, "count": 11}
    Path("BOOK_KEEPING_VARS.json").write_text(json.dumps({"obs_running_stats": seen}))
    cli("import", "PPO_POLICY.pt", "--out", run, "--points", 0)
    small = ["ppo.iteration_steps=128", "workers.segment_steps=8", "league.evaluation_share=0"]
    cli("train", "--out", run, "--steps", 1, "--workers", 0, *(f"--set={s}" for s in small))
    assert "standardize_obs=True" in cli("export", run, "--to", "rlgym-ppo", "--out", "back").out
    seen = json.loads(Path("back/BOOK_KEEPING_VARS.json").read_text())["obs_running_stats"]
    assert (seen["mean"][0], seen["var"][0] / (seen["count"] - 1)) == approx((0.5, 4))


@pytest.mark.parametrize("what", ["", "policy.safetensors"])
def test_a_trunk_and_muon_go_there_and_back(cli, run, what):
    trunk = {"policy.trunk": [8], "policy.shared": True, "ppo.optimiser": "muon"}
    train(run, 1, trunk, "reference")
    said = cli("export", run / what, "--to", "rlgym-ppo", "--out", "back").out
    assert "policy_layer_sizes=[8, 16]" in said and "critic is new" not in said
    cli("import", "back", "--out", "again", "--points", 0)
    seen = np.random.default_rng(0).normal(size=(5, 92))
    ours, theirs = (scrim.load_policy(folder).probabilities(seen) for folder in (run, "again"))
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
    critics = [newest(Path(folder)).arrays["critic/output.weight"] for folder in (run, "again")]
    assert np.array_equal(*critics)


def test_a_policy_that_rlgym_ppo_cannot_run_is_refused(cli):
    assert "mirrored" in cli("export", "ace", "--to", "rlgym-ppo", "--out", "back", code=2).err
    assert not Path("back").exists()
