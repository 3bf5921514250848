"""Distillation: the student drives, and learns the teacher's action probabilities where it goes."""

import copy
import math
import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.optimisers import Optimiser
from scrim.algorithms.ppo import PPO
from scrim.models.distributions import teacher_kl
from scrim.models.weights import trainable
from scrim.rollouts.segment import Segment

BUFFER_BYTES = 600 << 20
PASSES = 4  # that each step gets, on average
LARGEST_BATCH = 2048
RATE = 6e-3
CRITIC_SHARE = 0.2  # of the segments; enough to have it ready for PPO
AVERAGING = 30  # the actor is about the mean of the last thirtieth of the student's steps
PPO_ONLY = ("policy_loss", "kl", "clip_share", "actor_update_size")  # of steps that are not taken


class Distillation:
    """A student learns at a steady rate, and the actor follows its running mean.

    That does what lowering the rate at the end would do, with no need to know when the end is.
    """

    def __init__(self, ppo: PPO, batch_steps: int, seed: Sequence[int]) -> None:
        self._ppo = ppo
        ppo.warm_up()
        self._batch = min(batch_steps, LARGEST_BATCH)
        self._rng = np.random.default_rng(seed)
        self._student = copy.deepcopy(ppo.actor)
        self._weights = trainable(self._student)
        self._optimiser = Optimiser(self._weights, "muon", ppo.device.muon_dtype)
        self._actions = ppo.actor.model_spec.actions
        observation_space = ppo.actor.model_spec.observation_space
        widths, device = (observation_space.size, self._actions.outputs), ppo.device.torch
        room = max(BUFFER_BYTES // (4 * sum(widths)), self._batch)
        kind = torch.uint8 if observation_space.pixels else torch.float32
        self._observations = torch.empty((room, observation_space.size), dtype=kind, device=device)
        self._teacher_probs = torch.empty((room, self._actions.outputs), device=device)
        self._gradients = ppo.device.graphed(self._slice_gradients, ppo.model.fixed_shapes)
        self._apply = ppo.device.graphed(self._apply_gradients)
        self._stored = 0
        self._batches = 0

    def update(self, segments: Sequence[Segment], steps: int) -> dict[str, float]:
        ppo, started = self._ppo, time.perf_counter()
        new = sum(map(self._store, segments))
        ppo.renormalise(segments)
        if (normaliser := ppo.actor.trunk.normaliser) and self._student.trunk.normaliser:
            self._student.trunk.normaliser.load_state_dict(normaliser.state_dict())
        losses = [self._step() for _ in range(math.ceil(PASSES * new / self._batch))]
        metrics = {"seconds/distilling": time.perf_counter() - started}
        metrics |= {"teacher_kl": float(torch.stack(losses).mean())} if losses else {}
        some = segments[: math.ceil(CRITIC_SHARE * len(segments))]
        metrics = ppo.update(some, steps, critic_only=True) | metrics
        return {name: value for name, value in metrics.items() if name not in PPO_ONLY}

    def _store(self, segment: Segment) -> int:
        if segment.teacher_probs is None or segment.has_teacher is None:
            return 0
        device, count = self._ppo.device, len(segment.teacher_probs)
        rows = (self._stored + torch.arange(count, device=device.torch)) % len(self._teacher_probs)
        asked = np.flatnonzero(segment.has_teacher)
        self._observations[rows] = device.join([segment.observations[asked]])
        self._teacher_probs[rows] = device.join([segment.teacher_probs])
        self._stored += count
        return count

    def _step(self) -> Tensor:
        device = self._ppo.device
        drawn = self._rng.integers(min(self._stored, len(self._teacher_probs)), size=self._batch)

        def of_slice(rows: Tensor) -> list[Tensor]:
            rows, counted = device.padded(rows)
            return self._gradients(self._observations[rows], self._teacher_probs[rows], counted)

        *gradients, loss = device.summed(of_slice, device.upload(drawn))
        Optimiser.set_gradients(self._weights, gradients)
        self._apply(loss)
        self._batches += 1
        with torch.no_grad():
            averaged = trainable(self._ppo.actor)
            torch._foreach_lerp_(averaged, self._weights, AVERAGING / (AVERAGING + self._batches))
        return loss

    def _slice_gradients(
        self, observations: Tensor, probs: Tensor, counted: Tensor
    ) -> list[Tensor]:
        outputs = self._ppo.device.run(self._student, observations)
        loss = (teacher_kl(self._actions, outputs, probs) * counted).sum() / self._batch
        return [*torch.autograd.grad(loss, self._weights, materialize_grads=True), loss.detach()]

    def _apply_gradients(self, loss: Tensor) -> list[Tensor]:
        self._optimiser.step(torch.full_like(loss, RATE), loss.isfinite())
        return []
