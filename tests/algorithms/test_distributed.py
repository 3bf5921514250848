import os
import subprocess
import sys

import pytest
import torch

from tests.running import UPDATE, flags, metrics, newest, train

# An odd batch, so that the shards need padding.
SETTINGS = {
    "policy.normalise_observations": True,
    "ppo.batch_steps": 43,
    "ppo.epochs": 2,
    "ppo.freeze_policy": 1,
    "ppo.precision": "float32",  # in bf16 each shard is rounded by itself
}


def torchrun(processes, out, settings, **environment):
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = ["-m", "scrim", "train", "--out", out, "--steps", str(3 * UPDATE), *flags(settings)]
    environment |= {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(
        [*launcher, *loopback, *command],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same_updates(a, b):
    # Adam magnifies the rounding of a gradient near zero. One step moves a weight by 4e-3.
    torch.testing.assert_close(newest(a).arrays, newest(b).arrays, atol=1e-4, rtol=1e-3)
    for ours, theirs in zip(metrics(a), metrics(b), strict=True):
        assert ours["value_loss"] == pytest.approx(theirs["value_loss"], rel=1e-3)
    assert metrics(a)[-1]["actor_update_size"] > 0.01


@pytest.mark.posix
def test_two_gloo_ranks_give_the_same_updates_as_one(tmp_path):
    train(tmp_path / "one", 3, SETTINGS)
    said = torchrun(2, tmp_path / "two", SETTINGS, CUDA_VISIBLE_DEVICES="")
    assert said.count("in 2 processes") == 1
    assert_same_updates(tmp_path / "one", tmp_path / "two")


@pytest.mark.cuda
@pytest.mark.posix
def test_nccl_on_every_gpu_gives_the_same_updates_as_one(tmp_path):
    settings = SETTINGS | {"ppo.device": "cuda"}
    train(tmp_path / "one", 3, settings)
    torchrun(torch.cuda.device_count(), tmp_path / "all", settings)
    assert_same_updates(tmp_path / "one", tmp_path / "all")
