"""Runs whose workers leave inference to the learner."""

from pathlib import Path

import pytest

from scrim.config.loading import assigned, read
from scrim.config.validation import check
from scrim.errors import UserError
from scrim.workers.sizing import choose_sizes
from tests.running import UPDATE, alive, flags, metrics, train, wait_for, wait_for_updates

LIGHT = {"workers.inference": "learner", "workers.count": 1}
WITNESS = """
import sys
import numpy as np

def has_torch(state):
    return np.full(len(state), "torch" in sys.modules)
"""
FRAGILE = """
import threading
from torch import nn

class Fragile(nn.Module):
    def __init__(self, shapes):
        super().__init__()

    def forward(self, parts):
        if "_serve" in threading.current_thread().name:
            raise ValueError("not here")
        return parts["observation"]
"""


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_workers_meet_and_rate_past_selves_without_pytorch(run, device):
    Path("witness.py").write_text(WITNESS)
    league = {"league.past_share": 0.5, "league.pool_every": 2, "league.evaluation_share": 0.2}
    own = {"game.own_statistics": ["witness:has_torch"], "ppo.device": device}
    train(run, 12, LIGHT | league | own)
    lines = metrics(run)
    assert {line["game/witness:has_torch"] for line in lines} == {0}
    assert any("versus/pool" in line for line in lines)
    assert max(line["lag"] for line in lines) <= 1


def test_a_worker_that_dies_or_hangs_in_an_exchange_is_replaced(launch, run):
    settings = LIGHT | {"workers.count": 2, "workers.timeout_seconds": 4}
    learner = launch("train", "--out", run, *flags(settings))
    wait_for_updates(run, 20)
    dead, hung = wait_for(lambda: len(workers := learner.workers()) == 2 and workers)
    dead.kill()
    hung.suspend()
    wait_for(lambda: "exit code" in learner.output and "no progress" in learner.output)
    wait_for(lambda: not alive(hung))
    wait_for_updates(run, 5)
    learner.terminate()
    assert learner.wait(60) == 0
    assert not any(line["skipped_batches"] for line in metrics(run))


def test_a_network_that_fails_in_the_learner_plays_in_the_workers(run, capsys):
    Path("fragile.py").write_text(FRAGILE)
    settings = {
        "policy.network": "fragile:Fragile",
        "game.observation_extras": [],
        "ppo.precision": "float32",
    }
    assert train(run, 2, LIGHT | settings)["steps"] >= 2 * UPDATE
    said = " ".join(capsys.readouterr().out.split())
    assert "failed its proof: ValueError: not here. Going on with inference in the workers." in said


def sizes(learning, **workers):
    table = assigned(read("starter"), [(f"workers.{k}", v) for k, v in workers.items()])
    return choose_sizes(check(table, "test"), learning)


def test_auto_takes_the_learner_where_it_has_a_gpu_and_workers():
    assert sizes("cuda").learner_inference
    assert not sizes("cpu").learner_inference
    assert not sizes("cuda", count=0).learner_inference
    assert not sizes("cuda", inference="workers").learner_inference
    assert not sizes(None, inference="learner").learner_inference  # a volunteer


def test_stored_settings_that_ran_workers_on_the_gpu_take_the_fast_path():
    assert sizes("cuda", inference="workers", device="cuda").learner_inference
    assert not sizes("cuda", inference="workers", device="cpu").learner_inference


def test_the_memory_check_counts_the_workers(monkeypatch):
    monkeypatch.setattr("scrim.hardware.machine.memory", lambda: 23 << 30)
    assert sizes("cpu", count=16).workers == 16
    with pytest.raises(UserError, match=r"256 workers .* Lower workers\.count"):
        sizes("cpu", count=256)
