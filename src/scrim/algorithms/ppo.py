"""Proximal policy optimisation (Schulman and others, 2017).

`PPO.update` is the whole algorithm, and `ppo_loss` what it minimises. Nothing is read back from
the device until an update ends, so a GPU never waits for Python.
"""

import json
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from scrim.algorithms import losses
from scrim.algorithms.batch import Batch, decouple, make_batch
from scrim.algorithms.device import Device
from scrim.algorithms.filtering import advantage_moments, filtered
from scrim.algorithms.optimisers import Optimiser
from scrim.algorithms.reward_scale import RewardScale
from scrim.algorithms.settings import PPOSettings
from scrim.models.actor_critic import ActorCritic, ModelSpec
from scrim.models.distributions import teacher_kl
from scrim.models.normalisation import RunningMeanStd
from scrim.models.weights import load_weights, weights_of
from scrim.rollouts.segment import Segment
from scrim.settings import value_at
from scrim.storage.bundle import Bundle, prefixed

WARM_UP_STEPS = 100
MOST_NUMBERS = 1 << 20  # of a segment, for the normaliser; all of an image would be slow


class Coefficients(NamedTuple):
    """What the slices of a minibatch have in common. As tensors, they can feed a CUDA graph."""

    steps: Tensor
    advantage_mean: Tensor
    advantage_deviation: Tensor
    clip: Tensor
    entropy: Tensor
    teacher: Tensor
    value: Tensor


def ppo_loss(
    model: ActorCritic, batch: Batch, c: Coefficients, device: Device
) -> tuple[Tensor, dict[str, Tensor]]:
    """policy loss − entropy bonus + teacher KL + value loss, and its metrics. All are (steps,)."""
    actor, observations = model.actor, batch.observations
    features = device.run(actor.trunk, observations) if model.shared else None
    outputs = device.run(actor, observations, features)
    log_probs, entropy = actor.head.log_prob_and_entropy(outputs, batch.actions)
    log_ratio = log_probs - batch.log_probs
    ratio = log_ratio.exp()
    advantages = batch.importance * (batch.advantages - c.advantage_mean) / c.advantage_deviation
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


class Gradients:
    """The gradient of a minibatch's mean loss.

    Each slice adds its sum over the minibatch's count, so the slicing cannot change the result.
    """

    def __init__(self, model: ActorCritic, device: Device) -> None:
        self.model = model
        self.device = device
        self.metric_names: list[str] = []
        self._of_slice = device.graphed(self._slice_gradients, model.fixed_shapes)

    def __call__(
        self, batch: Batch, rows: Tensor, coefficients: Tensor, frozen: bool
    ) -> list[Tensor]:
        """What `rows` add to each weight's gradient, and last, to the metrics."""

        def of_slice(rows: Tensor) -> list[Tensor]:
            rows, counted = self.device.padded(rows)
            return self._of_slice(frozen, coefficients, counted, **batch.take(rows).columns)

        return self.device.summed(of_slice, rows)

    def _slice_gradients(
        self, frozen: bool, coefficients: Tensor, counted: Tensor, **columns: Tensor
    ) -> list[Tensor]:
        c = Coefficients(*coefficients)
        loss, metrics = ppo_loss(self.model, batch := Batch(**columns), c, self.device)
        counted = counted if batch.weights is None else counted * batch.weights
        self.metric_names = list(metrics)
        shares, weights = counted / c.steps, self.model.weights(frozen)
        gradients = torch.autograd.grad((loss * shares).sum(), weights, materialize_grads=True)
        return [*gradients, (torch.stack(list(metrics.values())).detach() * shares).sum(dim=1)]


class GradientSharing(Protocol):
    """Other processes that share the work of each gradient."""

    count: int

    def gradients(
        self, identity: str, local: Gradients, batch: Batch, coefficients: Tensor, frozen: bool
    ) -> list[Tensor]: ...


class PPO:
    def __init__(
        self, model_spec: ModelSpec, settings: PPOSettings, steps_per_second: float, seed: int
    ) -> None:
        """`steps_per_second` is in game time, for a discount that is given as a half-life."""
        self.device = Device(settings)
        self.ranks: GradientSharing | None = None
        actor, critic = model_spec.networks(seed)
        self.actor, self.critic = actor.to(self.device.torch), critic.to(self.device.torch)
        self.model = ActorCritic(self.actor, self.critic)
        self.reward_scale = RewardScale(settings.scale_rewards)
        self.updates = 0
        self.frozen_updates = 0
        self.taught = Counter[str]()  # steps trained on with each teacher
        self._settings = settings
        self._steps_per_second = steps_per_second
        self._seed = seed
        self._identity = json.dumps([model_spec.model_dump(), settings.model_dump()])
        self._warm_up_left = 0  # gradient steps until the actor's learning rate is whole
        self._gradients = Gradients(self.model, self.device)
        self._optimisers = {
            name: Optimiser(weights, settings.optimiser, self.device.muon_dtype)
            for name, weights in self.model.trained.items()
        }
        self._apply = self.device.graphed(self._apply_gradients)
        normalised = self.actor.trunk.normaliser is not None
        space = model_spec.observation_space
        self._inputs = RunningMeanStd((space.inputs.size + space.critic_inputs.size,) * normalised)
        self._recent: deque[Batch] = deque(maxlen=settings.reuse)
        self.device.fit_slices_to(self.model)

    def update(
        self, segments: Sequence[Segment], steps: int, critic_only: bool = False
    ) -> dict[str, float]:
        """Trains on a rollout batch, and gives its metrics. `steps` says where schedules stand."""
        settings, started = self._settings, time.perf_counter()
        frozen = critic_only or self.frozen_updates < settings.freeze_policy

        rewards = self.reward_scale.scaled(segments)
        gamma = settings.discount(self._steps_per_second, steps)
        lam = value_at(settings.gae_lambda, steps)
        fresh = make_batch(segments, rewards, self.critic, self.device, gamma, lam)
        # After an update of one gradient step, the policy is still well inside the clip.
        minibatches = self._minibatches(len(fresh) * (settings.reuse + 1), steps)
        one_step = (settings.gradient_steps or settings.epochs * minibatches) == 1
        stale = any(self.updates - segment.version > one_step for segment in segments)
        batch, minibatches = self._batch(fresh, stale, steps)
        prepared = time.perf_counter()

        rates = {"critic": value_at(settings.critic_lr, steps)}
        rates |= {} if frozen else {"actor": value_at(settings.actor_lr, steps)}
        before = self._flat_weights()
        found = self._train(batch, minibatches, rates, steps, frozen)
        for name, now in self._flat_weights().items():
            found[f"{name}_update_size"] = (now - before[name]).norm()
        values = fresh.targets - fresh.advantages
        found["explained_variance"] = losses.explained_variance(values, fresh.targets)

        metrics = dict(zip(found, torch.stack(list(found.values())).tolist(), strict=True))
        metrics |= {f"{name}_lr": rate for name, rate in rates.items()}
        metrics["skipped_batches"] = int(metrics["skipped_batches"])
        if not metrics["skipped_batches"]:
            self._recent.append(fresh)
        if not frozen:
            if settings.teachers:
                metrics["teacher_weight"] = sum(self.teacher_weights.values())
            self.renormalise(segments)
            self.taught.update(dict.fromkeys(self.teacher_weights, len(fresh)))
        self.updates += 1
        self.frozen_updates += frozen and not critic_only
        return metrics | {
            "reward_scale": 1 / self.reward_scale.unit,
            "seconds/values": prepared - started,
            "seconds/learning": time.perf_counter() - prepared,
        }

    def _batch(self, fresh: Batch, stale: bool, steps: int) -> tuple[Batch, int]:
        """What an update trains on, and the minibatches in an epoch of it."""
        settings, rng = self._settings, np.random.default_rng([self._seed, self.updates, 1])
        if stale and settings.reuse:  # any of these steps may be drawn in a later update
            decouple(fresh, self.actor, self.device)
        whole = Batch.join([*self._recent, fresh])
        batch = filtered(whole, value_at(settings.keep_share, steps), self.device, rng)
        if stale and not settings.reuse:
            decouple(batch, self.actor, self.device)
        return batch, min(self._minibatches(len(whole), steps), len(batch))

    def _train(
        self, batch: Batch, minibatches: int, rates: dict[str, float], steps: int, frozen: bool
    ) -> dict[str, Tensor]:
        """The epochs: a gradient step on each minibatch. Gives the means of their metrics."""
        settings, device = self._settings, self.device
        teacher = sum(self.teacher_weights.values())
        clip, entropy = value_at(settings.clip, steps), value_at(settings.entropy, steps)
        fixed = device.upload(np.array([clip, entropy, teacher, settings.value_weight]))
        results = []
        for rows in self._minibatch_rows(len(batch), minibatches, steps):
            deviation, mean = advantage_moments(batch, rows)
            if not settings.normalise_advantages:
                deviation, mean = torch.ones_like(deviation), torch.zeros_like(mean)
            count = mean.new_full((), len(rows))
            coefficients = torch.stack([count, mean, deviation + 1e-8, *fixed])
            *gradients, metrics = (
                self.ranks.gradients(
                    self._identity, self._gradients, batch.take(rows), coefficients, frozen
                )
                if self.ranks
                else self._gradients(batch, rows, coefficients, frozen)
            )
            Optimiser.set_gradients(self.model.weights(frozen), gradients)
            results += self._apply(self._learning_rates(rates), metrics)
        table = torch.stack(results)
        taken = table[:, -1].sum()
        names = [*self._gradients.metric_names, *(f"{name}_gradient_norm" for name in rates)]
        means = dict(zip(names, table.sum(dim=0) / taken, strict=False))
        return means | {"skipped_batches": len(results) - taken}

    def _apply_gradients(self, rates: Tensor, metrics: Tensor) -> list[Tensor]:
        """A step for the critic and, if it has a rate, the actor, unless something is not finite.

        Gives the metrics, the gradients' norms and a 1, or zeros for a step that was skipped.
        """
        limit = self._settings.max_gradient_norm or torch.inf
        names = ("critic", "actor")[: len(rates)]
        norms = [clip_grad_norm_(self.model.trained[name], limit, foreach=True) for name in names]
        metrics = torch.cat([metrics, torch.stack(norms)])
        finite = metrics.isfinite().all()
        for name, rate in zip(names, rates, strict=True):
            self._optimisers[name].step(rate, finite)
        return [torch.cat([metrics, finite[None]]).masked_fill(~finite, 0)]

    def _learning_rates(self, rates: dict[str, float]) -> Tensor:
        factors = {"critic": 1.0, "actor": 1 - self._warm_up_left / (WARM_UP_STEPS + 1)}
        self._warm_up_left = max(self._warm_up_left - ("actor" in rates), 0)
        return self.device.upload(np.array([rate * factors[name] for name, rate in rates.items()]))

    def _minibatch_rows(self, rows: int, minibatches: int, steps: int) -> Iterator[Tensor]:
        """The rows of each gradient step of an update."""
        settings, rng = self._settings, np.random.default_rng([self._seed, self.updates])
        for _ in range(settings.gradient_steps or settings.epochs):
            order = self.device.upload(rng.permutation(rows))
            if settings.gradient_steps:
                kept = value_at(settings.keep_share, steps) * settings.batch_at(steps)
                yield order[: max(round(kept), 2)]
            else:
                yield from order.tensor_split(minibatches)

    def _minibatches(self, rows: int, steps: int) -> int:
        return max(round(rows / self._settings.batch_at(steps)), 1)

    def _flat_weights(self) -> dict[str, Tensor]:
        with torch.no_grad():
            trained = self.model.trained.items()
            return {name: torch.cat([w.ravel() for w in own]) for name, own in trained}

    @property
    def teacher_weights(self) -> dict[str, float]:
        """Of the teachers that have not faded out."""
        teachers = self._settings.teachers.items()
        weights = {spec: own.weight_after(self.taught[spec]) for spec, own in teachers}
        return {spec: weight for spec, weight in weights.items() if weight}

    def configure(self, settings: PPOSettings) -> None:
        """Takes new settings between two updates. Those in `PPOSettings.FIXED` must be the same."""
        if settings.freeze_policy != self._settings.freeze_policy:
            self.frozen_updates = 0
        self._settings = settings
        self._recent = deque(self._recent, maxlen=settings.reuse)
        self.device.forget_graphs()  # they hold max_gradient_norm

    def warm_up(self) -> None:
        """For a trained actor with a new optimiser, whose first steps would undo much."""
        self._warm_up_left = WARM_UP_STEPS

    def renormalise(self, segments: Sequence[Segment]) -> None:
        """After training, so that the ratios compare policies that saw the same inputs."""
        if not self.actor.trunk.normaliser:
            return
        for segment in segments:
            # Odd, so that the sample does not always fall on the same seat of a match.
            stride = segment.steps * segment.observations.shape[1] // MOST_NUMBERS | 1
            sample = self.device.join([segment.observations[::stride]])
            self._inputs.update(self.critic.inputs(sample).cpu().numpy())
        for network in (self.actor, self.critic):
            network.standardise(self._inputs.mean, self._inputs.deviation(1e-3))

    def bundle(self) -> Bundle:
        """All but the actor's weights, which a policy carries. Learning rates are settings."""
        arrays = prefixed("critic", weights_of(self.critic))
        arrays |= prefixed("returns", self.reward_scale.returns.arrays())
        arrays |= prefixed("inputs", self._inputs.arrays())
        for name, optimiser in self._optimisers.items():
            arrays |= prefixed(f"adam/{name}", optimiser.arrays())
        freeze = {"setting": self._settings.freeze_policy, "done": self.frozen_updates}
        metadata = {"updates": self.updates, "taught": self.taught, "easing": self._warm_up_left}
        return Bundle(metadata | {"freeze": freeze}, arrays)

    def restore(self, saved: Bundle) -> None:
        """Loads a checkpoint."""
        for name, network in (("critic", self.critic), ("actor", self.actor)):
            load_weights(network, saved.under(name))
            self._optimisers[name].restore(saved.under(f"adam/{name}"))
        self.reward_scale.returns.restore(saved.under("returns"))
        self._inputs.restore(saved.under("inputs"))
        self.updates, self.taught = saved.metadata["updates"], Counter(saved.metadata.get("taught"))
        self._warm_up_left = saved.metadata.get("easing", 0)
        if saved.metadata["freeze"]["setting"] == self._settings.freeze_policy:
            self.frozen_updates = saved.metadata["freeze"]["done"]
