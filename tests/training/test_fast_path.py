"""The proof and each step down, with the CPU as the device and with simulated graphs."""

import sys
from pathlib import Path

import pytest

from scrim.algorithms.device import Device
from scrim.algorithms.settings import PPOSettings
from scrim.errors import ScrimError
from scrim.models import actor_critic
from scrim.models.actor_critic import Actor
from scrim.training import fast_path, proof, trial
from scrim.training.proof import Verdict, judge
from tests.algorithms.test_gradients import EACH_KIND, Odd, spec_of
from tests.hardware.graphs import simulate_graphs
from tests.running import UPDATE, metrics, train
from tests.training import faults

FAST = {"workers.inference": "learner", "workers.count": 1, "ppo.precision": "bf16"}
FAST |= {"league.points": 0}
STEPS = ["without CUDA graphs", "in float32", "with inference in the workers"]
KEEPER = """
from torch import nn

class Keeper(nn.Module):
    def __init__(self, shapes):
        super().__init__()
        self.layer = nn.Linear(4, 4)

    def forward(self, parts):
        self.last = self.layer(parts["observation"][:, :4])
        return self.last
"""


@pytest.fixture(autouse=True)
def card(monkeypatch):
    monkeypatch.setattr(proof, "_verdicts", {})
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return simulate_graphs(monkeypatch)


@pytest.fixture
def said(capsys):
    return lambda: " ".join(capsys.readouterr().out.split())


def plant(monkeypatch, *names):
    monkeypatch.setattr(proof, "PROGRAM", [sys.executable, "-m", "tests.training.faults", *names])


def verdict(network, head, precision):
    """In this process."""
    settings = PPOSettings(device="cpu", precision=precision, optimiser="muon", threads=1)
    return judge([trial.gaps(spec_of(network, head), settings, True)], [precision == "bf16"])


@pytest.mark.parametrize("precision", ["float32", "bf16"])
@pytest.mark.parametrize(("network", "head"), EACH_KIND)
def test_a_sound_path_passes(network, head, precision, card, monkeypatch):
    monkeypatch.setattr(actor_critic, "load", lambda reference: Odd)
    # Attention leaves out absent entities on a CPU alone, which no graph could.
    faults.wrap(monkeypatch, actor_critic, "Attention", untrimmed)
    assert verdict(network, head, precision).passed
    assert card.replays >= 2


def untrimmed(make, *arguments):
    (attention := make(*arguments)).trims = False
    return attention


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (faults.replay_does_nothing, "actions"),
        (faults.the_critic_is_wrong_in_bf16, "gradient"),
        (faults.muon_is_wrong_in_bf16, "step"),
        (faults.inference_keeps_other_rows, "observations"),
        (faults.inference_has_old_weights, "log-probabilities"),
    ],
)
def test_a_mismatch_fails_and_is_named(fault, named, monkeypatch):
    fault(monkeypatch)
    passed, account = verdict("mlp", "discrete", "bf16")
    assert not passed and named in account


def test_a_crash_an_exception_and_a_hang_each_cost_a_step_and_it_trains_on(run, monkeypatch, said):
    plant(monkeypatch, "replay_kills_the_process", "bf16_raises", "inference_hangs")

    def impatient(real, job, bf16):
        return real(job if any(bf16) else job._replace(seconds=6), bf16)

    faults.wrap(monkeypatch, proof, "_run", impatient)
    assert train(run, 3, FAST)["steps"] >= 3 * UPDATE
    text, causes = said(), ["exit code 77", "CUDA error: no kernel image", "after 6 seconds"]
    for cause, step in zip(causes, STEPS, strict=True):
        assert f"{cause}. Going on {step}." in text
    assert all(line["actor_update_size"] and line["log_prob_gap"] < 1e-4 for line in metrics(run))


def test_it_trains_on_the_step_that_passes(run, monkeypatch, said, card):
    plant(monkeypatch, "replay_does_nothing")
    train(run, 3, FAST)
    text = said()
    assert text.count("Going on") == 1 and "on the CPU in bf16 passed its proof" in text
    assert len(metrics(run)) >= 2 and not card.replays


def test_a_fault_that_the_proof_missed_is_not_learned_from(run, monkeypatch, said):
    monkeypatch.setattr(proof, "_run", lambda *_: Verdict(True, ""))
    faults.inference_keeps_other_rows(monkeypatch)
    train(run, 3, FAST | {"ppo.precision": "float32", "ppo.actor_lr": 0.05})
    text = said()
    assert [step for step in STEPS if f"Going on {step}." in text] == [STEPS[0], STEPS[2]]
    assert len(metrics(run)) >= 2 and all(line["log_prob_gap"] < 1e-4 for line in metrics(run))


def test_with_nothing_to_give_up_a_disagreement_is_named_once(run, monkeypatch, said):
    def sample(real, *arguments):
        actions, log_probs = real(*arguments)
        return actions, log_probs - 0.1

    faults.wrap(monkeypatch, Actor, "sample", sample)
    train(run, 3, {"ppo.precision": "float32", "ppo.cuda_graphs": False})
    assert said().count("disagree on log-probabilities by 0.1.") == 1
    assert [round(line["log_prob_gap"], 3) for line in metrics(run)] == [0.1] * 3


def test_a_network_that_cannot_be_copied_is_checked_too(run):
    Path("keeper.py").write_text(KEEPER)
    train(run, 3, {"policy.network": "keeper:Keeper", "ppo.precision": "float32"})
    assert [line["log_prob_gap"] < 1e-5 for line in metrics(run)] == [True] * 3


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_card_that_fails_in_plain_float32_is_left_unless_it_was_demanded(
    run, device, monkeypatch, said
):
    def on_a_card(real, own, settings):
        real(own, settings.model_copy(update={"device": "cpu"}))
        own.settings = settings

    def prove(real, path):
        """It has a card only as long as the proof lasts."""
        path._all[0].ppo.device.cuda = True
        real(path)

    faults.wrap(monkeypatch, Device, "__init__", on_a_card)
    faults.wrap(monkeypatch, fast_path.FastPath, "prove", prove)
    monkeypatch.setattr("torch.cuda.get_device_name", lambda: "a card")
    monkeypatch.setattr(proof, "_run", lambda *_: Verdict(False, "it burned"))
    settings = {"ppo.device": device, "ppo.precision": "float32", "ppo.cuda_graphs": False}
    if device == "cuda":
        with pytest.raises(ScrimError, match=r"it burned\. Update NVIDIA's driver"):
            train(run, 2, settings)
    else:
        train(run, 2, settings)
        assert "it burned. Going on without the GPU." in said() and len(metrics(run)) == 2


def test_a_proof_that_cannot_begin_is_not_held_against_the_card(monkeypatch):
    monkeypatch.setattr(proof, "PROGRAM", [sys.executable, "-c", "import nowhere"])
    learner = spec_of("mlp", "discrete"), Device(PPOSettings(device="cpu"))
    passed, account = proof.prove([learner], inference=True)
    assert passed is None and "nowhere" in account


@pytest.mark.cuda
def test_a_real_card_passes_with_no_step_down(run, monkeypatch, said):
    monkeypatch.undo()
    train(run, 6, {"ppo.device": "auto", "workers.count": 2})
    text = said()
    assert "with CUDA graphs, passed its proof" in text and "Going on" not in text
