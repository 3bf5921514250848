"""Proximal policy optimisation (Schulman and others, 2017).

`PPO.update` is the whole algorithm, and `ppo_loss` what it minimises.
"""

import time
from collections.abc import Sequence

from torch import Tensor

from scrim.algorithms import losses
from scrim.algorithms.algorithm import Algorithm
from scrim.algorithms.averaging import MovingAverage
from scrim.algorithms.batch import Batch, decouple, importance_of
from scrim.algorithms.descent import Coefficients, Loss
from scrim.algorithms.device import Device
from scrim.algorithms.input_rates import InputRates
from scrim.algorithms.lookahead import Lookahead
from scrim.algorithms.settings import PPOSettings
from scrim.models.actor_critic import Actor, ActorCritic, ModelSpec
from scrim.models.distributions import teacher_kl
from scrim.models.weights import load_weights, weights_of
from scrim.rollouts.segment import Segment
from scrim.storage.bundle import Bundle, prefixed

NEWEST = "newest_actor"  # in a checkpoint whose actor is an average


def ppo_loss(
    model: ActorCritic, batch: Batch, c: Coefficients, device: Device
) -> tuple[Tensor, dict[str, Tensor]]:
    """policy loss − entropy bonus + teacher KL + value loss, and its metrics. All are (steps,)."""
    actor, observations = model.actor, batch.observations
    features = device.run(actor.trunk, observations) if model.shared else None
    outputs = device.run(actor, observations, features)
    log_probs, entropy = actor.head.log_prob_and_entropy(outputs, batch.actions)
    log_ratio, importance = log_probs - batch.log_probs, batch.importance
    if importance is None:
        log_ratio, importance = log_probs - log_probs.detach(), importance_of(log_ratio.detach())
    ratio = log_ratio.exp()
    advantages = importance * (batch.advantages - c.advantage_mean) / c.advantage_deviation
    policy_loss = losses.clipped_surrogate(ratio, advantages, c.clip)
    value_loss = (device.run(model.critic, observations, features)[:, 0] - batch.targets).square()
    loss = policy_loss - c.entropy * entropy + c.value * value_loss
    metrics = {
        "policy_loss": policy_loss,
        "value_loss": value_loss,
        "entropy": entropy,
        "kl": losses.kl_estimate(log_ratio.detach()),
        "clip_share": ((ratio - 1).abs() > c.clip).float(),
    }
    if batch.teacher_probs is not None and batch.teacher_weights is not None:
        kl = teacher_kl(actor.model_spec.actions, outputs, batch.teacher_probs)
        metrics["teacher_kl"] = batch.teacher_weights * kl
        loss = loss + c.teacher * metrics["teacher_kl"]
    return loss, metrics


class PPO(Algorithm):
    def __init__(
        self, model_spec: ModelSpec, settings: PPOSettings, steps_per_second: float, seed: int
    ) -> None:
        super().__init__(model_spec, settings, steps_per_second, seed)
        self._recent: list[Batch] = []  # for `reuse`, the newest last
        self._lookahead = Lookahead(self.device)
        self._input_rates = InputRates(self.actor, settings.input_lr_factors)
        self._average = MovingAverage(self.actor)

    def update(self, segments: Sequence[Segment], steps: int) -> dict[str, float]:
        settings, started = self.settings, time.perf_counter()
        frozen = self.frozen_updates < settings.freeze_policy

        arrived = self._valued(segments, steps, settings.normalise_by_state)
        gamma, lam = self._gamma_and_lambda(steps)
        fresh, late, horizon = self._lookahead.ready(
            arrived, segments, gamma * lam, settings.lookahead
        )
        reused = self._recent[-settings.reuse :] if settings.reuse else []
        # A few gradient steps leave the policy well inside the clip.
        rows = len(fresh) * (settings.reuse + 1)
        one_step = self._plan(rows, rows, steps, frozen).gradient_steps == 1
        stale = any(self.updates - segment.version > one_step for segment in segments)
        stale |= late and not one_step
        if stale and settings.reuse:  # any of these steps may be drawn in a later update
            decouple(fresh, self.actor, self.device)
        whole = Batch.join([*reused, fresh])
        batch = self._filtered(whole, steps)
        plan = self._plan(len(whole), len(batch), steps, frozen)
        if stale and not settings.reuse:
            if plan.gradient_steps == 1:
                batch.importance = None
            else:
                decouple(batch, self.actor, self.device)
        prepared = time.perf_counter()

        with self._input_rates.applied(steps):
            metrics = self._train(batch, plan, fresh)
        metrics["gae_horizon"] = horizon
        if metrics["skipped_batches"]:  # what was not finite must not come again
            self._lookahead.clear()
        elif settings.reuse:
            self._recent = [*reused, fresh][-settings.reuse :]
        if frozen:
            metrics["actor_update_size"] = 0.0
            self.frozen_updates += 1
        else:
            if settings.teachers:
                metrics["teacher_weight"] = sum(self.teacher_weights.values())
            self.taught.update(dict.fromkeys(self.teacher_weights, len(arrived)))
            # Last, so that the ratios compared policies that saw the same inputs.
            self._renormalise(segments)
            if settings.average_steps:
                self._average.follow(len(arrived), settings.average_steps, steps)
        learned = time.perf_counter()
        return metrics | {
            "seconds/values": prepared - started,
            "seconds/learning": learned - prepared,
        }

    @property
    def saved_actor(self) -> Actor:
        return self._average.actor if self._average.begun else self.actor

    def configure(self, settings: PPOSettings) -> None:
        super().configure(settings)
        self._recent = self._recent if settings.reuse else []
        self._average.begun &= settings.average_steps > 0

    def bundle(self) -> Bundle:
        saved = super().bundle()
        if self._average.begun:
            saved.arrays |= prefixed(NEWEST, weights_of(self.actor))
        return saved

    def restore(self, saved: Bundle) -> None:
        super().restore(saved)
        self._average.begun = False
        if newest := saved.under(NEWEST):
            if self.settings.average_steps:
                self._average.begin()
            load_weights(self.actor, newest)

    def _loss(self) -> Loss:
        return ppo_loss
