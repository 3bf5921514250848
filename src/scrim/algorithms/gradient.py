"""The gradient of PPO's loss on one batch."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from scrim.algorithms import losses
from scrim.algorithms.batch import Batch
from scrim.algorithms.device import Device
from scrim.models.actor_critic import Actor, Network
from scrim.models.probabilities import teacher_kl
from scrim.models.weights import trainable

METRICS = ("policy_loss", "value_loss", "entropy", "kl", "clip_share", "teacher_kl")


@dataclass(frozen=True)
class Objective:
    actor: Actor
    critic: Network

    @property
    def shared(self) -> bool:
        return self.actor.trunk is self.critic.trunk

    @cached_property
    def trained(self) -> dict[str, list[Tensor]]:
        """Each network's own weights. A shared trunk is the actor's."""
        actor = trainable(self.actor)
        return {
            "critic": [w for w in trainable(self.critic) if w not in set(actor)],
            "actor": actor,
        }

    def weights(self, frozen: bool) -> list[Tensor]:
        return self.trained["critic"] + ([] if frozen else self.trained["actor"])


@dataclass(frozen=True)
class Terms:
    """What all the slices of a batch have in common."""

    steps: int
    mean: float  # of the advantages
    deviation: float
    clip: float
    entropy_weight: float
    teacher_weight: float
    frozen: bool  # the actor

    @classmethod
    def of(
        cls, advantages: Tensor, clip: float, entropy: float, teacher: float, frozen: bool
    ) -> "Terms":
        deviation, mean = torch.stack(torch.std_mean(advantages, correction=0)).tolist()
        return cls(len(advantages), mean, deviation + 1e-8, clip, entropy, teacher, frozen)


def slopes(
    objective: Objective, terms: Terms, data: Batch, rows: Tensor, device: Device
) -> list[Tensor]:
    """What `rows` add to the gradient of the batch's mean loss, and last, to its `METRICS`.

    Each slice adds its sum over the whole count, so the slicing cannot change the result.
    """
    weights = objective.weights(terms.frozen)

    def of_slice(chosen: Tensor) -> list[Tensor]:
        part = data.take(chosen)
        actor, seen = objective.actor, part.observations
        features = device.run(actor.trunk, seen) if objective.shared else None
        outputs = device.run(actor, seen, features)
        log_probs, entropies = actor.head.log_prob_and_entropy(outputs, part.actions)
        log_ratio = log_probs - part.log_probs
        ratio = log_ratio.exp()
        advantages = part.importance * (part.advantages - terms.mean) / terms.deviation
        policy_loss = losses.clipped_surrogate(ratio, advantages, terms.clip).sum()
        entropy = entropies.sum()
        values = device.run(objective.critic, seen, features)[:, 0]
        value_loss = (values - part.targets).square().sum()
        straying = _straying(actor, outputs, part)
        loss = policy_loss - terms.entropy_weight * entropy + terms.teacher_weight * straying
        loss = (loss + value_loss) / terms.steps
        with torch.no_grad():
            kl = losses.kl_estimate(log_ratio).sum()
            clipped = ((ratio - 1).abs() > terms.clip).sum()
            metrics = (
                torch.stack([policy_loss, value_loss, entropy, kl, clipped, straying]) / terms.steps
            )
        return [*torch.autograd.grad(loss, weights, materialize_grads=True), metrics]

    return device.summed(of_slice, rows)


def _straying(actor: Actor, outputs: Tensor, part: Batch) -> Tensor:
    if part.teacher_probs is None or part.teacher_weights is None:
        return outputs.new_zeros(())
    rows = part.teacher_weights.nonzero()[:, 0]
    return (
        teacher_kl(actor.model_spec.actions, outputs[rows], part.teacher_probs[rows])
        @ part.teacher_weights[rows]
    )
