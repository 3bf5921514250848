"""The PPO update, and all that it remembers from one update to the next."""

import json
import time
from collections import Counter, deque
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

from scrim.algorithms.batch import Batch, add_advice, decouple, make_batch
from scrim.algorithms.device import Device
from scrim.algorithms.distributed import Ranks
from scrim.algorithms.gradient import METRICS, Objective, Terms, slopes
from scrim.algorithms.losses import explained_variance
from scrim.algorithms.optimisers import Optimiser
from scrim.algorithms.settings import PPOSettings
from scrim.models.actor_critic import ModelSpec
from scrim.models.normalisation import RunningMeanStd
from scrim.models.weights import load_weights, weights_of
from scrim.rollouts.segment import Segment
from scrim.settings import value_at
from scrim.storage.bundle import Bundle, prefixed

WARM_UP_STEPS = 100
MOST_NUMBERS = 1 << 20  # of a segment, for the normaliser; all of an image would be slow


def reward_unit(returns: RunningMeanStd, settings: PPOSettings) -> float:
    """The reward that a critic's output of 1 stands for."""
    return float(returns.deviation(1e-4)) if settings.scale_rewards else 1.0


class PPO:
    def __init__(self, model_spec: ModelSpec, settings: PPOSettings, gamma: float, seed: int):
        self.device = Device(settings)
        self.ranks: Ranks | None = None
        actor, critic = model_spec.networks(seed)
        self.actor = actor.to(self.device.torch)
        self.critic = critic.to(self.device.torch)
        self._identity = json.dumps([model_spec.model_dump(), settings.model_dump()])
        self.updates = 0
        self.frozen_updates = 0
        self._warm_up_left = 0  # gradient steps until the actor's rate is whole
        self.taught = Counter[str]()  # steps trained on with each teacher
        self._settings = settings
        self._gamma = gamma
        self._seed = seed
        self._networks = {"actor": self.actor, "critic": self.critic}
        self._objective = Objective(self.actor, self.critic)
        self._weights = self._objective.trained
        self._optimisers = {
            name: Optimiser(weights, settings.optimiser, self.device.muon_dtype)
            for name, weights in self._weights.items()
        }
        self._returns = RunningMeanStd()
        self._inputs = RunningMeanStd(
            (model_spec.observation_space.inputs.size,) if actor.trunk.normaliser else ()
        )
        self._recent: deque[Batch] = deque(maxlen=settings.reuse)

    @property
    def teacher_weights(self) -> dict[str, float]:
        """Of those that have not faded out."""
        teachers = self._settings.teachers.items()
        weights = {spec: own.weight_after(self.taught[spec]) for spec, own in teachers}
        return {spec: weight for spec, weight in weights.items() if weight}

    def warm_up(self) -> None:
        """For a trained actor with a new optimiser, whose first steps would undo much."""
        self._warm_up_left = WARM_UP_STEPS

    def update(
        self, segments: Sequence[Segment], steps: int, critic_only: bool = False
    ) -> dict[str, float]:
        """Trains on an iteration, and gives its figures. `steps` says where schedules stand."""
        settings, started = self._settings, time.perf_counter()
        frozen = critic_only or self.frozen_updates < settings.freeze_policy
        self._returns.update(np.concatenate([segment.returns for segment in segments]))
        scale = 1 / reward_unit(self._returns, settings)
        fresh = make_batch(
            segments,
            self.critic,
            self.device,
            reward_scale=scale,
            gamma=self._gamma,
            lam=settings.gae_lambda,
        )
        if not frozen:
            add_advice(fresh, segments, self.device)
        # After an update of one gradient step, the policy is still well inside the clip.
        harmless_lag = settings.epochs * self._batches(len(fresh) * (settings.reuse + 1)) == 1
        if any(self.updates - segment.version > harmless_lag for segment in segments):
            decouple(fresh, self.actor, self.device)
        metrics = {
            "explained_variance": explained_variance(
                fresh.targets - fresh.advantages, fresh.targets
            ),
            "reward_scale": scale,
            "seconds/values": time.perf_counter() - started,
        }
        before = {name: self._flat(name) for name in self._networks}
        metrics |= self._train(Batch.join([*self._recent, fresh]), steps, frozen)
        for name, old in before.items():
            metrics[f"{name}_update_size"] = float((self._flat(name) - old).norm())
        if not metrics["skipped_batches"]:
            self._recent.append(fresh)
        if not frozen:
            self.renormalise(segments)
            self.taught.update(dict.fromkeys(self.teacher_weights, len(fresh)))
        self.updates += 1
        self.frozen_updates += frozen
        metrics["seconds/learning"] = time.perf_counter() - started - metrics["seconds/values"]
        return metrics

    def _train(self, data: Batch, steps: int, frozen: bool) -> dict[str, float]:
        settings = self._settings
        rates = {"critic": value_at(settings.critic_lr, steps)}
        if not frozen:
            rates["actor"] = value_at(settings.actor_lr, steps)
        objective = self._objective
        clip, entropy = value_at(settings.clip, steps), value_at(settings.entropy, steps)
        teacher = sum(self.teacher_weights.values())
        rng = np.random.default_rng([self._seed, self.updates])
        batches = self._batches(len(data))
        taken = []
        for _ in range(settings.epochs):
            order = torch.from_numpy(rng.permutation(len(data))).to(self.device.torch)
            for rows in order.tensor_split(batches):
                terms = Terms.of(data.advantages[rows], clip, entropy, teacher, frozen)
                *gradients, metrics = (
                    self.ranks.slopes(
                        self._identity, objective, terms, data.take(rows), self.device
                    )
                    if self.ranks
                    else slopes(objective, terms, data, rows, self.device)
                )
                for weight, slope in zip(objective.weights(frozen), gradients, strict=True):
                    weight.grad = slope
                if self._step(rates, metrics):
                    taken.append(metrics)
        means = torch.stack(taken).mean(dim=0).tolist() if taken else []
        found = dict(zip(METRICS, means, strict=False))
        if data.teacher_probs is None:
            found.pop("teacher_kl", None)
        return {
            **found,
            **({"teacher_weight": teacher} if settings.teachers and not frozen else {}),
            **{f"{name}_lr": rate for name, rate in rates.items()},
            "skipped_batches": settings.epochs * batches - len(taken),
        }

    def _batches(self, steps: int) -> int:
        return max(round(steps / self._settings.batch_steps), 1)

    def _step(self, rates: dict[str, float], metrics: Tensor) -> bool:
        """Follows the gradient, unless it or the loss is not finite."""
        limit = self._settings.max_gradient_norm or torch.inf
        norms = [clip_grad_norm_(self._weights[name], limit, foreach=True) for name in rates]
        if not torch.cat([torch.stack(norms), metrics]).isfinite().all():
            return False
        self._optimisers["critic"].step(rates["critic"])
        if "actor" in rates:
            self._optimisers["actor"].step(
                rates["actor"] * (1 - self._warm_up_left / (WARM_UP_STEPS + 1))
            )
            self._warm_up_left = max(self._warm_up_left - 1, 0)
        return True

    def _flat(self, name: str) -> Tensor:
        return parameters_to_vector(self._weights[name]).detach()

    def renormalise(self, segments: Sequence[Segment]) -> None:
        """After training, so that the ratios compare policies that saw the same inputs."""
        if not self.actor.trunk.normaliser:
            return
        for segment in segments:
            # Odd, so that the sample does not always fall on the same seat of a match.
            stride = segment.observations.size // MOST_NUMBERS | 1
            sample = torch.tensor(segment.observations[::stride])
            self._inputs.update(self.actor.trunk.inputs(sample).numpy())
        for network in self._networks.values():
            normaliser = network.trunk.normaliser
            assert normaliser is not None
            normaliser.mean.copy_(torch.from_numpy(self._inputs.mean))
            normaliser.deviation.copy_(torch.from_numpy(self._inputs.deviation(1e-3)))

    def bundle(self) -> Bundle:
        """All but the actor's weights, which a policy carries. Learning rates are settings."""
        arrays = prefixed("critic", weights_of(self.critic))
        arrays |= prefixed("returns", self._returns.arrays())
        arrays |= prefixed("inputs", self._inputs.arrays())
        for name, optimiser in self._optimisers.items():
            arrays |= prefixed(f"adam/{name}", optimiser.arrays())
        freeze = {"setting": self._settings.freeze_policy, "done": self.frozen_updates}
        metadata = {"updates": self.updates, "taught": self.taught, "easing": self._warm_up_left}
        return Bundle(metadata | {"freeze": freeze}, arrays)

    def restore(self, saved: Bundle) -> None:
        """Takes up a checkpoint."""
        for name, optimiser in self._optimisers.items():
            load_weights(self._networks[name], saved.under(name))
            optimiser.restore(saved.under(f"adam/{name}"))
        self._returns.restore(saved.under("returns"))
        self._inputs.restore(saved.under("inputs"))
        self.updates, self.taught = saved.metadata["updates"], Counter(saved.metadata.get("taught"))
        self._warm_up_left = saved.metadata.get("easing", 0)
        if saved.metadata["freeze"]["setting"] == self._settings.freeze_policy:
            self.frozen_updates = saved.metadata["freeze"]["done"]

    def adopt(self, policy: Bundle) -> None:
        """Takes up an actor that came without a critic."""
        load_weights(self.actor, policy.under("actor"))
        self.warm_up()
        if self.actor.trunk.normaliser and self.critic.trunk.normaliser:
            inputs = weights_of(self.actor.trunk.normaliser)
            load_weights(self.critic.trunk.normaliser, inputs)
            known = {"mean": inputs["mean"], "variance": inputs["deviation"] ** 2}
            self._inputs.restore(known | {"count": np.array(policy.metadata["steps"])})
