"""The proof's program: it runs inference and gradient steps on a path, and on plain PyTorch.

It has a process of its own, since after a CUDA error a process can never use the card again.
"""

import faulthandler
import json
import os
import pickle
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, NoReturn

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.ppo import PPO
from scrim.algorithms.settings import PPOSettings
from scrim.arrays import Array, Floats
from scrim.hardware import machine
from scrim.metrics import MetricsAccumulator
from scrim.models.actor_critic import ModelSpec
from scrim.rollouts.segment import Segment
from scrim.usercode.finder import use_code
from scrim.usercode.snapshot import Snapshot
from scrim.workers.inference.client import InferenceClient
from scrim.workers.inference.server import InferenceServer
from scrim.workers.messages import RolloutResult

ROWS = 200  # which needs padding
ROUNDS = 3  # a graph is warmed up, recorded, and replayed on other numbers
WEIGHTS_A_THREAD = 2_000_000  # more threads than that needs only wait for each other on a busy PC
NAME = "learner"
BEGUN = "The trial has begun."  # so what fails from then on is the path's fault
ONE_STEP = {
    "epochs": 1,
    "gradient_steps": 0,
    "batch_steps": ROWS,
    "reuse": 0,
    "keep_share": 1.0,
    "actor_lr": 1e-4,
    "critic_lr": 1e-4,
    "freeze_policy": 0,
    "teachers": {},
    "clip": 1.0,
}
PLAIN = {"device": "cpu", "precision": "float32", "cuda_graphs": False}


class Job(NamedTuple):
    learners: list[tuple[ModelSpec, PPOSettings]]
    inference: bool  # whether the learner's process runs it
    code: Snapshot
    seconds: float  # after which it has hung


def gaps(spec: ModelSpec, settings: PPOSettings, inference: bool) -> dict[str, float]:
    """The largest of each gap between the two. All but that of log-probabilities are shares."""
    settings, rng = settings.model_copy(update=ONE_STEP), np.random.default_rng(0)
    plain = PPO(spec, settings.model_copy(update=PLAIN), 15, 0)
    size = sum(weight.numel() for weight in plain.model.weights(frozen=False))
    torch.set_num_threads(min(size // WEIGHTS_A_THREAD + 1, machine.cores()))
    _segment(plain, spec.actions.noise(ROWS, rng), rng)
    torch.empty(1, device=settings.device)  # some cards allow only one process
    print(BEGUN, flush=True)
    fast = PPO(spec, settings, 15, 0)
    plain.actor.output.weight.detach().mul_(100)  # a new actor's outputs are too small to go wrong
    row_bytes = 4 * (spec.observation_space.size + 2 * spec.actions.outputs) + 64
    server = InferenceServer({NAME: fast.actor}, _no_players, fast.device, 1, ROWS * row_bytes)
    lane, turn, found = server.connect(0), threading.Lock(), []
    client = InferenceClient(lane, turn)

    def play(segment: Segment, noise: Floats) -> dict[str, float]:
        with turn:
            answer = client.submit(NAME, segment.observations, noise, noise.shape[1] + 1)()
        seen, kept = segment.observations, Segment(**vars(segment))
        server.add_observations(0, [RolloutResult(segments={NAME: kept})])
        actions = answer[:, :-1].reshape(segment.actions.shape)
        same = np.isclose(actions, segment.actions, rtol=0, atol=0.1).reshape(ROWS, -1)
        wanted = plain.actor.head.log_prob(
            torch.from_numpy(plain.actor.outputs(seen)),
            plain.device.upload(actions.astype(spec.actions.dtype)),
        )
        return {
            "actions": 1 - float(same.mean()),
            "log-probabilities": float(abs(answer[:, -1] - wanted.numpy()).mean()),
            "observations": float((kept.observations.cpu().numpy() != seen).mean()),
        }

    with server.running(_give_up), ThreadPoolExecutor(1) as worker:
        for _ in range(ROUNDS):
            for ours, theirs in zip(fast.descent.state(), plain.descent.state(), strict=True):
                ours.copy_(theirs)
            server.refresh(NAME)
            noise, before = spec.actions.noise(ROWS, rng), _flat(plain)
            segment = _segment(plain, noise, rng)
            playing = worker.submit(play, segment, noise) if inference else None
            fast.update([segment], 0)  # beside the play, as in training
            found.append(playing.result() if playing else {})
            plain.update([segment], 0)
            for name, weights in before.items():
                wanted, got = (_flat(own, gradients=True)[name] for own in (plain, fast))
                found[-1][f"{name} gradient"] = _share(got - wanted, wanted)
                wanted, got = (_flat(own)[name] for own in (plain, fast))
                found[-1][f"{name} step"] = _share(got - wanted, wanted - weights)
    return {name: float(np.max([own[name] for own in found])) for name in found[0]}


def _segment(plain: PPO, noise: Floats, rng: np.random.Generator) -> Segment:
    """Episodes of one step, in which the plain actor sees noise."""
    spec = plain.actor.model_spec
    space, every = spec.observation_space, np.ones((1, ROWS), bool)
    seen: Array = rng.normal(size=(ROWS, space.size)) * (rng.random((ROWS, space.size)) < 0.8)
    if space.pixels or spec.settings.code:  # a user's network may expect whole numbers
        seen = rng.integers(1, 256 if space.pixels else 3, size=seen.shape)
    seen = seen.astype(space.dtype)
    actions, log_probs = plain.actor.sample(seen, noise)
    rewards = rng.normal(size=ROWS).astype(np.float32)
    arrays = seen, actions, log_probs, rewards, rewards, seen[:0]
    return Segment(plain.updates, every, every, ~every, *arrays, MetricsAccumulator())


def _flat(ppo: PPO, gradients: bool = False) -> dict[str, Tensor]:
    return {
        name: torch.cat([(w.grad if gradients and w.grad is not None else w).ravel() for w in own])
        .detach()
        .cpu()
        for name, own in ppo.model.trained.items()
    }


def _share(error: Tensor, whole: Tensor) -> float:
    return float(error.norm() / whole.norm().clamp(min=1e-12))


def _no_players(name: str) -> NoReturn:
    raise KeyError(name)


def _give_up(error: Exception) -> None:
    """The server's thread has ended, and the others would wait for it."""
    traceback.print_exception(error)
    os._exit(1)


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)  # from the process that started this one
    faulthandler.dump_traceback_later(2 * job.seconds, exit=True)  # should that one have died
    use_code(job.code)
    torch.set_num_threads(1)
    found = [gaps(spec, settings, job.inference) for spec, settings in job.learners]
    print("\n" + json.dumps(found), flush=True)
    os._exit(0)  # PyTorch takes a second to wind down


if __name__ == "__main__":
    main()
