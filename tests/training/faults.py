"""Faults for the fast path. As a program, this is the proof with the fault that it is given."""

import os
import sys
import time

import pytest

from scrim.algorithms.device import Device
from scrim.algorithms.optimisers import Optimiser
from scrim.training import trial
from scrim.workers.inference.server import InferenceServer
from tests.hardware import graphs


def wrap(monkeypatch, owner, name, wrapper):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: wrapper(real, *arguments))


def replay_does_nothing(monkeypatch):
    monkeypatch.setattr(graphs.Graph, "replay", lambda self: None)


def replay_kills_the_process(monkeypatch):
    monkeypatch.setattr(graphs.Graph, "replay", lambda self: os._exit(77))


def the_critic_is_wrong_in_bf16(monkeypatch):
    def run(real, device, network, *rest):
        return real(device, network, *rest) + (device.bf16 and not hasattr(network, "head"))

    wrap(monkeypatch, Device, "run", run)


def bf16_raises(monkeypatch):
    """Without graphs, so that their faults show first."""

    def run(real, device, *rest):
        if device.bf16 and not device.uses_graphs:
            raise RuntimeError("CUDA error: no kernel image\nFor debugging, try this.")
        return real(device, *rest)

    wrap(monkeypatch, Device, "run", run)


def muon_is_wrong_in_bf16(monkeypatch):
    def step(real, own, rate, *rest):
        real(own, rate * (1 + own._device.bf16), *rest)

    wrap(monkeypatch, Optimiser, "step", step)


def inference_hangs(monkeypatch):
    """In float32, so that the other faults show first."""

    def answer(real, server, ready):
        return real(server, ready) if server._device.bf16 else time.sleep(600)

    wrap(monkeypatch, InferenceServer, "_answer", answer)


def inference_keeps_other_rows(monkeypatch):
    def add_observations(real, server, lane, results):
        real(server, lane, results)
        for segment in (own for result in results for own in result.segments.values()):
            segment.observations = segment.observations.roll(3, 0)

    wrap(monkeypatch, InferenceServer, "add_observations", add_observations)


def inference_has_old_weights(monkeypatch):
    monkeypatch.setattr(InferenceServer, "refresh", lambda *_: None)


if __name__ == "__main__":
    patches = pytest.MonkeyPatch()
    graphs.simulate_graphs(patches)
    for name in sys.argv[1:]:
        globals()[name](patches)
    trial.main()
