"""Experience made ready to train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.device import Device
from scrim.algorithms.gae import segment_advantages
from scrim.models.actor_critic import Actor, Network
from scrim.rollouts.segment import Segment

MAX_IMPORTANCE = 2.0


@dataclass
class Batch:
    """Each tensor has a row for each step."""

    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    targets: Tensor  # for the critic
    importance: Tensor  # of the step in the policy's loss; 1 unless it is stale
    # With teachers: their advice, and its weight. That is 0 where there is none, and 1 on average.
    teacher_probs: Tensor | None = None
    teacher_weights: Tensor | None = None

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def columns(self) -> dict[str, Tensor]:
        return {name: column for name, column in vars(self).items() if column is not None}

    def take(self, rows: Tensor) -> "Batch":
        return Batch(
            **{name: column.index_select(0, rows) for name, column in self.columns.items()}
        )

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        names = [name for name in batches[0].columns if all(name in b.columns for b in batches)]
        return cls(**{name: torch.cat([b.columns[name] for b in batches]) for name in names})


def make_batch(
    segments: Sequence[Segment],
    critic: Network,
    device: Device,
    *,
    reward_scale: float,
    gamma: float,
    lam: float,
) -> Batch:
    @torch.no_grad()
    def value(observations: Tensor) -> Tensor:
        return device.run(critic, observations)[:, 0]

    parts = [s.observations for s in segments] + [s.last_observations for s in segments]
    observations = device.join(parts)
    all_values = torch.cat(list(device.in_slices(value, observations)))
    values = np.split(all_values.cpu().numpy(), np.cumsum([len(part) for part in parts])[:-1])
    advantages = device.join(
        [
            segment_advantages(segment, segment.rewards * reward_scale, own, last, gamma, lam)
            for segment, own, last in zip(segments, values, values[len(segments) :], strict=False)
        ]
    )
    steps = len(advantages)
    return Batch(
        observations=observations[:steps],
        actions=device.join([segment.actions for segment in segments]),
        log_probs=device.join([segment.log_probs for segment in segments]),
        advantages=advantages,
        targets=advantages + all_values[:steps],
        importance=torch.ones_like(advantages),
    )


def add_advice(batch: Batch, segments: Sequence[Segment], device: Device) -> None:
    given = [segment.teacher_probs for segment in segments if segment.teacher_probs is not None]
    if not sum(map(len, given)):
        return
    flags = [np.zeros(s.steps, bool) if s.has_teacher is None else s.has_teacher for s in segments]
    has_teacher = torch.from_numpy(np.concatenate(flags)).to(device.torch)
    batch.teacher_probs = batch.advantages.new_zeros((len(batch), given[0].shape[1]))
    batch.teacher_probs[has_teacher] = device.join(given)
    batch.teacher_weights = has_teacher / has_teacher.float().mean()


def decouple(batch: Batch, actor: Actor, device: Device) -> None:
    """Makes stale experience safe to train on (decoupled PPO; Hilton, Cobbe and Schulman, 2021).

    The clip is then measured from the policy as it is now, and the ratio of that policy to the one
    that played weighs each step. Otherwise old steps would begin outside the clip.
    """

    @torch.no_grad()
    def now(rows: Tensor) -> Tensor:
        return actor.head.log_prob_and_entropy(
            device.run(actor, batch.observations[rows]), batch.actions[rows]
        )[0]

    log_probs = torch.cat(list(device.in_slices(now, torch.arange(len(batch)).to(device.torch))))
    batch.importance = (log_probs - batch.log_probs).exp().clamp(max=MAX_IMPORTANCE)
    batch.log_probs = log_probs
