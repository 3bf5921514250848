import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx

import scrim
from tests.running import metrics, newest

REFERENCE = ["--config", "reference", "--points", 0]
QUICK = ["--set", "ppo.iteration_steps=128", "--set", "workers.segment_steps=8", "--workers", 0]


@pytest.fixture
def expected(shared):
    return np.load(shared / "checkpoints" / "expected.npz")


@pytest.fixture
def checkpoint(shared):
    """A folder of each format. The last two are laid out here, from rlgym-learn's real tensors."""

    def make(trainer):
        folder, real = Path(trainer), shared / "checkpoints"
        if (real / trainer).is_dir():
            return shutil.copytree(real / trainer, folder, copy_function=shutil.copyfile)

        def read(name):
            return torch.load(
                real / "rlgym-learn" / "ppo_learner" / f"{name}.pt", weights_only=True
            )

        def renamed(name, prefix):
            return {prefix + key.removeprefix("model."): a for key, a in read(name).items()}

        adams = [read(f"{name}_optimizer") for name in ("actor", "critic")]
        (folder / "ppo_learner").mkdir(parents=True)
        if trainer == "rlgym-learn-0.4":
            both = renamed("actor", "actor.model.") | renamed("critic", "critic.model.")
            torch.save(both, folder / "ppo_learner" / "actor_critic.pt")
            torch.save(adams, folder / "ppo_learner" / "optimizers.pt")
            shutil.copy(real / "rlgym-learn" / "ppo_agent.json", folder)
            return folder
        states = [state for adam in adams for state in adam["state"].values()]
        whole = {
            "epoch": 2,
            "total_steps": np.int64(100_012),
            "actor_state_dict": renamed("actor", "net."),
            "critic_state_dict": renamed("critic", ""),
            "optimizer_state_dict": {
                "state": dict(enumerate(states)),
                "param_groups": [{"params": list(range(len(states)))}],
            },
        }
        torch.save(whole, folder / "checkpoint.pt")
        return folder

    return make


@pytest.mark.parametrize("trainer", ["rlgym-ppo", "rlgym-learn", "rlgym-learn-0.4", "rocket-learn"])
def test_each_format_plays_the_same_and_trains_on(cli, run, checkpoint, expected, trainer):
    cli("import", checkpoint(trainer), *REFERENCE, "--out", run)
    source, steps = (trainer, 12_004) if trainer == "rlgym-ppo" else ("rlgym-learn", 100_012)
    probabilities = scrim.load_policy(run).probabilities(expected["obs"])
    np.testing.assert_allclose(probabilities, expected[source], atol=1e-5, rtol=0)
    before = newest(run)
    assert before.metadata["inherited_steps"] == steps
    cli("train", "--out", run, "--steps", 1, *QUICK)
    assert metrics(run)[0]["steps"] == 128
    # A critic that comes without its scale of rewards is warmed up before the actor learns.
    has_scale = trainer in ("rlgym-ppo", "rlgym-learn")
    for name, more in (("adam/actor/0/step", has_scale), ("adam/critic/1/step", 1)):
        assert newest(run).arrays[name] == before.arrays[name] + more > 1


def test_the_critic_moments_and_statistics_come_along(cli, run, checkpoint):
    folder = checkpoint("rlgym-ppo")
    cli("import", folder, *REFERENCE, "--out", run)
    saved, critic = newest(run).arrays, torch.load(folder / "PPO_VALUE_NET.pt", weights_only=True)
    adam = torch.load(folder / "PPO_POLICY_OPTIMIZER.pt", weights_only=True)["state"]
    assert (saved["critic/hidden.linears.0.weight"] == critic["model.0.weight"].numpy()).all()
    assert (saved["adam/actor/2/exp_avg_sq"] == adam[2]["exp_avg_sq"].numpy()).all()
    assert saved["returns/variance"] == approx(124.59186 / 449)


def test_rlgym_ppos_inputs_are_all_standardised_by_the_first(cli, run, checkpoint, expected):
    notes = checkpoint("rlgym-ppo") / "BOOK_KEEPING_VARS.json"
    statistics = {"mean": [0.5] + [9] * 91, "var": [40] + [9] * 91, "count": 11}
    notes.write_text(json.dumps({"obs_running_stats": statistics}), "utf-16")
    cli("import", notes.parent, *REFERENCE, "--out", run)
    probabilities = scrim.load_policy(run).probabilities(expected["obs"] * 2 + 0.5)
    np.testing.assert_allclose(probabilities, expected["rlgym-ppo"], atol=1e-5)


def test_the_folder_above_means_the_newest_and_networks_alone_will_do(cli, run, checkpoint):
    source = checkpoint("rlgym-ppo")
    for name in ("900", "12000"):
        Path("all", name).mkdir(parents=True)
        shutil.copy(source / "PPO_POLICY.pt", Path("all", name))
    said = cli("import", "all", *REFERENCE, "--out", run).out
    assert all(words in said for words in ("12000", "critic is new", "optimiser starts anew"))
    cli("train", "--out", "other", "--steps", 0, "--set", f"league.opponents={{'{run}'=0.5}}")
    assert Path("other/pool/run.safetensors").exists()


@pytest.mark.parametrize(
    ("change", "sizes"),
    [("game.observation=relative", ("92", "79")), ("game.actions=table373", ("90", "373"))],
)
def test_a_size_that_does_not_fit_is_refused_with_both(cli, run, checkpoint, change, sizes):
    command = ("import", checkpoint("rlgym-ppo"), *REFERENCE, "--out", run)
    refusal = cli(*command, "--set", change, code=2).err
    assert all(size in refusal for size in sizes)
    assert not run.exists()


def test_a_file_that_holds_code_is_not_run(cli, run):
    class Code:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    torch.save({"actor_state_dict": Code()}, "checkpoint.pt")
    assert "would be code" in cli("import", ".", *REFERENCE, "--out", run, code=2).err
    assert not Path("ran").exists()


def test_a_file_saved_on_a_gpu_opens_without_one(cli, run, checkpoint, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:7")
        folder = checkpoint("rocket-learn")
    with pytest.raises(RuntimeError, match="CUDA"):
        torch.load(folder / "checkpoint.pt", weights_only=False)
    cli("import", folder, *REFERENCE, "--out", run)
    assert newest(run).metadata["inherited_steps"] == 100_012
