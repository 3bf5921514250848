"""What PPO and distillation have in common: the networks, their training state, and its files."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms import losses
from scrim.algorithms.batch import Batch, make_batch
from scrim.algorithms.descent import WARM_UP_STEPS, Descent, Loss, Plan
from scrim.algorithms.device import Device
from scrim.algorithms.filtering import filtered
from scrim.algorithms.reward_scale import RewardScale
from scrim.algorithms.settings import PPOSettings
from scrim.models.actor_critic import Actor, ActorCritic, ModelSpec
from scrim.models.normalisation import RunningMeanStd
from scrim.models.weights import load_weights, weights_of
from scrim.rollouts.segment import Segment
from scrim.settings import value_at
from scrim.storage.bundle import Bundle, prefixed

MOST_NUMBERS = 1 << 20  # of a segment, for the normaliser; all of an image would be slow


class Helpers(Protocol):
    """Other processes that share the work of each gradient."""

    count: int

    def descend(self, descent: Descent, batch: Batch, plan: Plan) -> dict[str, Tensor]: ...


class Algorithm(ABC):
    def __init__(
        self, model_spec: ModelSpec, settings: PPOSettings, steps_per_second: float, seed: int
    ) -> None:
        """`steps_per_second` is in game time, for a discount that is given as a half-life."""
        self.settings = settings
        self.device = Device(settings)
        self.ranks: Helpers | None = None
        actor, critic = model_spec.networks(seed)
        self.actor, self.critic = actor.to(self.device.torch), critic.to(self.device.torch)
        self.model = ActorCritic(self.actor, self.critic)
        self.reward_scale = RewardScale(settings.scale_rewards)
        self.updates = 0
        self.frozen_updates = 0
        self.taught = Counter[str]()  # steps trained on with each teacher
        self._steps_per_second = steps_per_second
        self._seed = seed
        self._warm_up_left = 0  # gradient steps until the actor's learning rate is whole
        self.descent = Descent(self.model, self._loss(), settings.optimiser, self.device)
        normalised = self.actor.trunk.normaliser is not None
        space = model_spec.observation_space
        self._inputs = RunningMeanStd((space.inputs.size + space.critic_inputs.size,) * normalised)

    @classmethod
    def continuing(cls, other: "Algorithm", settings: PPOSettings | None = None) -> Self:
        """One that goes on from where `other` is."""
        settings = settings or other.settings
        new = cls(other.actor.model_spec, settings, other._steps_per_second, other._seed)
        saved = other.bundle()
        actor = prefixed("actor", weights_of(other.saved_actor))
        new.restore(Bundle(saved.metadata, saved.arrays | actor))
        return new

    def on_the_cpu(self) -> Self:
        """A copy that does without the GPU, and without the help of other processes."""
        new = self.continuing(self, self.settings.model_copy(update={"device": "cpu"}))
        new.device.warn = self.device.warn
        return new

    @abstractmethod
    def update(self, segments: Sequence[Segment], steps: int) -> dict[str, float]:
        """Trains on a rollout batch, and gives its metrics. `steps` says where schedules stand."""

    @abstractmethod
    def _loss(self) -> Loss:
        """What `_train` minimises."""

    @property
    def saved_actor(self) -> Actor:
        """The one that policy files hold. `actor` is the one that the workers play with."""
        return self.actor

    @property
    def teacher_weights(self) -> dict[str, float]:
        """Of the teachers that have not faded out."""
        teachers = self.settings.teachers.items()
        weights = {spec: own.weight_after(self.taught[spec]) for spec, own in teachers}
        return {spec: weight for spec, weight in weights.items() if weight}

    def configure(self, settings: PPOSettings) -> None:
        """Takes new settings between two updates. Those in `PPOSettings.FIXED` must be the same."""
        if settings.freeze_policy != self.settings.freeze_policy:
            self.frozen_updates = 0
        self.settings = settings

    def warm_up(self) -> None:
        """For a trained actor with a new optimiser, whose first steps would undo much."""
        self._warm_up_left = WARM_UP_STEPS

    def bundle(self) -> Bundle:
        """All but `saved_actor`'s weights, which a policy carries. Learning rates are settings."""
        arrays = prefixed("critic", weights_of(self.critic))
        arrays |= prefixed("returns", self.reward_scale.returns.arrays())
        arrays |= prefixed("inputs", self._inputs.arrays())
        for name, optimiser in self.descent.optimisers.items():
            arrays |= prefixed(f"adam/{name}", optimiser.arrays())
        freeze = {"setting": self.settings.freeze_policy, "done": self.frozen_updates}
        metadata = {"updates": self.updates, "taught": self.taught, "easing": self._warm_up_left}
        return Bundle(metadata | {"freeze": freeze}, arrays)

    def restore(self, saved: Bundle) -> None:
        """Loads a checkpoint."""
        for name, network in (("critic", self.critic), ("actor", self.actor)):
            load_weights(network, saved.under(name))
            self.descent.optimisers[name].restore(saved.under(f"adam/{name}"))
        self.reward_scale.returns.restore(saved.under("returns"))
        self._inputs.restore(saved.under("inputs"))
        self.updates, self.taught = saved.metadata["updates"], Counter(saved.metadata.get("taught"))
        self._warm_up_left = saved.metadata.get("easing", 0)
        if saved.metadata["freeze"]["setting"] == self.settings.freeze_policy:
            self.frozen_updates = saved.metadata["freeze"]["done"]

    def _valued(self, segments: Sequence[Segment], steps: int, by_state: bool = False) -> Batch:
        """The segments' steps, each with its advantage, and `by_state` with a scale for that."""
        rewards = self.reward_scale.scaled(segments)
        gamma, lam = self._gamma_and_lambda(steps)
        return make_batch(segments, rewards, self.critic, self.device, gamma, lam, by_state)

    def _gamma_and_lambda(self, steps: int) -> tuple[float, float]:
        gamma = self.settings.discount(self._steps_per_second, steps)
        return gamma, value_at(self.settings.gae_lambda, steps)

    def _filtered(self, batch: Batch, steps: int) -> Batch:
        rng = np.random.default_rng([self._seed, self.updates, 1])
        share = value_at(self.settings.keep_share, steps)
        return filtered(batch.normalised_by_state(), share, self.device, rng)

    def _plan(self, rows: int, kept: int, steps: int, frozen: bool) -> Plan:
        """For a batch of `rows`, of which filtering has `kept` some."""
        settings, batch_steps = self.settings, self.settings.batch_at(steps)
        rates = {"critic": value_at(settings.critic_lr, steps)}
        rates |= {} if frozen else {"actor": value_at(settings.actor_lr, steps)}
        clip, entropy = value_at(settings.clip, steps), value_at(settings.entropy, steps)
        drawn = max(round(value_at(settings.keep_share, steps) * batch_steps), 2)
        minibatches = min(max(round(rows / batch_steps), 1), kept)
        return Plan(
            seed=[self._seed, self.updates],
            shuffles=settings.gradient_steps or settings.epochs,
            minibatches=1 if settings.gradient_steps else minibatches,
            drawn=drawn if settings.gradient_steps else None,
            rates=rates,
            warm_up=self._warm_up_left,
            coefficients=[clip, entropy, sum(self.teacher_weights.values()), settings.value_weight],
            normalise_advantages=settings.normalise_advantages,
            max_gradient_norm=settings.max_gradient_norm,
            weight_decay=settings.weight_decay,
        )

    def _train(self, batch: Batch, plan: Plan, fresh: Batch) -> dict[str, float]:
        """Takes the gradient steps. Their metrics are the one thing read back from the device."""
        before = self._flat_weights(plan)
        if self.ranks:
            found = self.ranks.descend(self.descent, batch, plan)
        else:
            found = self.descent.run(batch, plan)
        for name, now in self._flat_weights(plan).items():
            found[f"{name}_update_size"] = (now - before[name]).norm()
        values = fresh.targets - fresh.advantages
        found["explained_variance"] = losses.explained_variance(values, fresh.targets)
        metrics = dict(zip(found, torch.stack(list(found.values())).tolist(), strict=True))
        metrics |= {f"{name}_lr": rate for name, rate in plan.rates.items()}
        metrics["skipped_batches"] = int(metrics["skipped_batches"])
        if not plan.frozen:
            self._warm_up_left = max(self._warm_up_left - plan.gradient_steps, 0)
        self.updates += 1
        return metrics | {"reward_scale": 1 / self.reward_scale.unit}

    @torch.no_grad()
    def _flat_weights(self, plan: Plan) -> dict[str, Tensor]:
        trained = self.model.trained
        return {name: torch.cat([w.ravel() for w in trained[name]]) for name in plan.rates}

    def _renormalise(self, segments: Sequence[Segment]) -> None:
        if not self.actor.trunk.normaliser:
            return
        for segment in segments:
            # Odd, so that the sample does not always fall on the same seat of a match.
            stride = segment.steps * segment.observations.shape[1] // MOST_NUMBERS | 1
            sample = self.device.join([segment.observations[::stride]])
            self._inputs.update(self.critic.inputs(sample).cpu().numpy())
        for network in (self.actor, self.critic):
            network.standardise(self._inputs.mean, self._inputs.deviation(1e-3))
