"""The graphs' rules, on a simulated card. The tests marked cuda run the same code on a real one."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import torch

from scrim.algorithms.distillation import Distillation
from scrim.hardware.cuda_graphs import INFERENCE, LEARNING
from scrim.models.weights import weights_of
from scrim.workers.inference import server as server_module
from scrim.workers.inference.client import InferenceClient
from scrim.workers.inference.server import InferenceServer
from tests.algorithms.test_ppo import some_segment
from tests.hardware.graphs import STREAMS, simulate_graphs
from tests.toy import toy_learner


@pytest.fixture
def card(monkeypatch):
    return simulate_graphs(monkeypatch)


@pytest.mark.parametrize("distilling", [False, True])
def test_graphs_follow_schedules_changes_and_skipped_steps(card, distilling):
    settings = {"optimiser": "muon", "batch_steps": 100, "epochs": 2, "keep_share": 0.7}
    settings |= {"actor_lr": [[0, 0.01], [4, 0.001]], "entropy": [[0, 0.1], [4, 0]]}
    plain = some_segment()
    probs = np.tile(np.float32([0.2, 0.8]), (plain.steps, 1))
    segment = replace(plain, has_teacher=np.ones(plain.steps, bool), teacher_probs=probs)
    poisoned, found = replace(segment, rewards=segment.rewards * np.nan), []
    for graphs in (False, True):
        learner = toy_learner(cuda_graphs=graphs, teachers={"t": 1}, **settings)
        learner = Distillation.continuing(learner) if distilling else learner
        for steps, given in enumerate((segment, poisoned, plain, segment)):
            metrics = learner.update([given], steps)
            changes = {"max_gradient_norm": 0.1, "weight_decay": 0.5} if steps == 2 else {}
            learner.configure(learner.settings.model_copy(update=changes))
        metrics = {name: value for name, value in metrics.items() if "seconds" not in name}
        found.append((metrics, weights_of(learner.actor), weights_of(learner.critic)))
    assert card.replays > 3 * card.recorded > 0
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def test_past_selves_come_and_go_without_harm_to_another_graph(card, monkeypatch):
    monkeypatch.setattr(server_module, "CACHED", 4)
    learner, segment, turn = toy_learner(), some_segment(), threading.Lock()

    def load(name):
        return (lambda x: x + int(name)), True

    server = InferenceServer({"bot": learner.actor}, load, learner.device, 1, 1 << 16)
    client, seen = InferenceClient(server.connect(0), turn), segment.observations[:5]
    with server.running(pytest.fail), turn:
        for name in range(2 * STREAMS):
            for _ in range(3):
                client.submit("bot", seen, np.zeros((5, 1), np.float32), 2)()
                answer = client.submit(str(name), seen, np.zeros((5, 0), np.float32), 4)()
                assert answer == pytest.approx(seen + name)
            if name % 8 == 0:
                learner.update([segment], 0)
    assert card.replays > 8 * STREAMS


def test_no_thread_replays_while_the_other_records(card):
    x, replayed, refusals = torch.ones(1), threading.Event(), []

    def replay():
        try:
            INFERENCE.run(torch.neg, x)
        except AssertionError as refusal:
            refusals.append(refusal)
        replayed.set()

    def interrupted(x):
        if card.recording:
            threading.Thread(target=replay).start()
            replayed.wait(0.3)  # in vain, as it has to wait its turn
        return x + 1

    for recorder, function in [(INFERENCE, torch.neg)] * 2 + [(LEARNING, interrupted)] * 2:
        recorder.run(function, x)
    assert replayed.wait(60) and not refusals


def test_running_out_of_memory_in_a_recording_halves_the_slice(card, monkeypatch):
    learner, segment = toy_learner(epochs=4), some_segment()
    run = learner.device.run

    def run_in_little_memory(network, observations, *more):
        if card.recording and len(observations) > 64:
            raise torch.OutOfMemoryError
        return run(network, observations, *more)

    monkeypatch.setattr(learner.device, "run", run_in_little_memory)
    wanted = toy_learner(epochs=4, cuda_graphs=False).update([segment], 0)
    assert learner.update([segment], 0)["value_loss"] == pytest.approx(wanted["value_loss"], 1e-4)
    assert learner.device.slice_steps <= 64 and card.replays
