"""Distillation: the student drives, and learns the teacher's action probabilities where it goes."""

import copy
import math
import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.algorithm import Algorithm
from scrim.algorithms.batch import Batch
from scrim.algorithms.descent import Coefficients, Loss
from scrim.algorithms.device import Device
from scrim.algorithms.optimisers import Optimiser, flat_gradient
from scrim.algorithms.settings import PPOSettings
from scrim.models.actor_critic import ActorCritic, ModelSpec
from scrim.models.distributions import teacher_kl
from scrim.models.weights import trainable
from scrim.rollouts.segment import Segment
from scrim.storage.bundle import Bundle

BUFFER_BYTES = 600 << 20
PASSES = 3  # that each step gets, on average
# From so many steps on. A larger batch does what a lower rate would, and spares Muon's cost.
BATCHES = {0: 2048, 3_000_000: 4096, 12_000_000: 8192}
RATE, DECAY = 1e-2, 0.05  # without decay the weights grow, and the true rate falls far too soon
CRITIC_SHARE = 0.2  # of the segments; enough to have it ready for PPO
AVERAGING = 30  # the actor is about the mean of the last thirtieth of the student's steps


def critic_loss(
    model: ActorCritic, batch: Batch, c: Coefficients, device: Device
) -> tuple[Tensor, dict[str, Tensor]]:
    value_loss = (device.run(model.critic, batch.observations)[:, 0] - batch.targets).square()
    return c.value * value_loss, {"value_loss": value_loss}


class Distillation(Algorithm):
    """A student learns at a steady rate, and the actor follows its running mean.

    That does what lowering the rate at the end would do, with no need to know when the end is.
    """

    def __init__(
        self, model_spec: ModelSpec, settings: PPOSettings, steps_per_second: float, seed: int
    ) -> None:
        super().__init__(model_spec, settings, steps_per_second, seed)
        self.warm_up()  # for PPO, whose optimiser has taken none of these steps
        self._rng: np.random.Generator | None = None
        self._student = copy.deepcopy(self.actor)
        self._weights = trainable(self._student)
        self._optimiser = Optimiser(self._weights, "muon", self.device)
        self._actions, space = model_spec.actions, model_spec.observation_space
        room = max(BUFFER_BYTES // (4 * (space.size + self._actions.outputs)), BATCHES[0])
        kind, device = torch.uint8 if space.pixels else torch.float32, self.device.torch
        self._observations = torch.empty((room, space.size), dtype=kind, device=device)
        self._teacher_probs = torch.empty((room, self._actions.outputs), device=device)
        self._gradients = self.device.graphed(self._slice_gradients, self.model.fixed_shapes)
        self._apply = self.device.graphed(self._apply_gradients)
        self._stored = 0

    def update(self, segments: Sequence[Segment], steps: int) -> dict[str, float]:
        started = time.perf_counter()
        rng = self._rng = self._rng or np.random.default_rng([self._seed, steps])
        new = sum(map(self._store, segments))
        self._renormalise(segments)
        if (normaliser := self.actor.trunk.normaliser) and self._student.trunk.normaliser:
            self._student.trunk.normaliser.load_state_dict(normaliser.state_dict())
        largest = max(size for start, size in BATCHES.items() if start <= steps)
        size = min(self.settings.batch_at(steps), largest)
        count, losses = math.ceil(PASSES * new / size), []
        for step in range(count):
            losses.append(self._step(rng, size))
            self._average(self.updates * count + step + 1)  # a resume does not begin the mean again
        metrics = {"teacher_kl": float(torch.stack(losses).mean())} if losses else {}
        distilled = time.perf_counter()

        fresh = self._valued(segments[: math.ceil(CRITIC_SHARE * len(segments))], steps)
        batch = self._filtered(fresh, steps)
        metrics |= self._train(batch, self._plan(len(fresh), len(batch), steps, True), fresh)
        with torch.no_grad():
            outputs = self.device.run(self.actor, fresh.observations[:size])
            _, entropy = self.actor.head.log_prob_and_entropy(outputs, fresh.actions[:size])
        return metrics | {
            "entropy": float(entropy.mean()),
            "seconds/distilling": distilled - started,
            "seconds/learning": time.perf_counter() - distilled,
        }

    def restore(self, saved: Bundle) -> None:
        super().restore(saved)
        self._student.load_state_dict(self.actor.state_dict())
        self.warm_up()

    def _loss(self) -> Loss:
        return critic_loss

    def _store(self, segment: Segment) -> int:
        if segment.teacher_probs is None or segment.has_teacher is None:
            return 0
        device, count = self.device, len(segment.teacher_probs)
        rows = (self._stored + torch.arange(count, device=device.torch)) % len(self._teacher_probs)
        asked = np.flatnonzero(segment.has_teacher)
        self._observations[rows] = device.join([segment.observations[asked]])
        self._teacher_probs[rows] = device.join([segment.teacher_probs])
        self._stored += count
        return count

    def _step(self, rng: np.random.Generator, size: int) -> Tensor:
        device = self.device
        drawn = rng.integers(min(self._stored, len(self._teacher_probs)), size=size)

        def of_slice(rows: Tensor) -> Tensor:
            rows, counted = device.padded(rows)
            return self._gradients(
                self._observations[rows], self._teacher_probs[rows], counted / size
            )

        return self._apply(device.summed(of_slice, device.upload(drawn))[0])

    @torch.no_grad()
    def _average(self, gradient_steps: int) -> None:
        weight = AVERAGING / (AVERAGING + gradient_steps)
        torch._foreach_lerp_(trainable(self.actor), self._weights, weight)

    def _slice_gradients(self, observations: Tensor, probs: Tensor, shares: Tensor) -> Tensor:
        outputs = self.device.run(self._student, observations)
        loss = (teacher_kl(self._actions, outputs, probs) * shares).sum()
        return flat_gradient(loss, self._weights, loss[None])

    def _apply_gradients(self, found: Tensor) -> Tensor:
        loss = found[-1].clone()
        self._optimiser.set_gradient(found[:-1])
        self._optimiser.step(torch.full_like(loss, RATE), loss.isfinite(), DECAY)
        return loss
