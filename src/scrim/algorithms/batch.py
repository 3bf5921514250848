"""Experience made ready to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.device import Device
from scrim.algorithms.gae import Trajectories, advantages
from scrim.algorithms.gradient_signal import halves
from scrim.algorithms.spread import MOST_FEATURES, inverse_spreads, normalised
from scrim.arrays import Floats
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
    # Of the step in the policy's loss; 1 unless it is stale. With None the loss decouples it, which
    # spares a pass where the policy takes only one gradient step.
    importance: Tensor | None = None
    halves: Tensor | None = None  # which half of a minibatch the step is for, to measure its signal
    scales: Tensor | None = None  # for the advantages, until `normalised_by_state` applies them
    weights: Tensor | None = None  # of the step in the whole loss, where steps were filtered
    # With teachers. A step's weight is 0 where they were not asked, and 1 on average.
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

    def normalised_by_state(self) -> "Batch":
        if self.scales is None:
            return self
        return replace(self, advantages=normalised(self.advantages, self.scales), scales=None)

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        """With teachers if the newest, which is the last, has them. None may be filtered."""
        if len(batches) == 1:
            return batches[0]

        def column(batch: Batch, name: str, like: Tensor) -> Tensor:
            own: Tensor | None = getattr(batch, name)
            return like.new_zeros((len(batch), *like.shape[1:])) if own is None else own

        newest = batches[-1].columns.items()
        joined = cls(**{n: torch.cat([column(b, n, like) for b in batches]) for n, like in newest})
        if (weights := joined.teacher_weights) is not None:
            joined.teacher_weights = weights / weights.mean().clamp(min=1e-9)
        return joined


def make_batch(
    segments: Sequence[Segment],
    rewards: Floats,
    critic: Network,
    device: Device,
    gamma: float,
    lam: float,
    by_state: bool = False,
) -> Batch:
    """`rewards` are the segments' own, end to end and scaled."""
    network = partial(critic.with_last_layer, most=MOST_FEATURES * by_state)
    parts = [s.observations for s in segments] + [s.last_observations for s in segments]
    observations, steps = device.join(parts), len(rewards)
    outputs = device.concatenated(torch.no_grad()(partial(device.run, network)), observations)
    values = outputs[:, 0]
    trajectories = map(device.upload, Trajectories.of(segments))
    found = advantages(device.upload(rewards), values, *trajectories, gamma=gamma, lam=lam)
    batch = Batch(
        observations=observations[:steps],
        actions=device.join([segment.actions for segment in segments]),
        log_probs=device.join([segment.log_probs for segment in segments]),
        advantages=found,
        targets=found + values[:steps],
        importance=torch.ones_like(found),
        halves=device.join([halves(segment.valid) for segment in segments]),
        scales=inverse_spreads(outputs[:steps, 1:], found) if by_state else None,
    )
    _add_teachers(batch, segments, device)
    return batch


def _add_teachers(batch: Batch, segments: Sequence[Segment], device: Device) -> None:
    given = [segment.teacher_probs for segment in segments if segment.teacher_probs is not None]
    if not sum(map(len, given)):
        return
    asked = np.concatenate(
        [np.zeros(s.steps, bool) if s.has_teacher is None else s.has_teacher for s in segments]
    )
    batch.teacher_probs = batch.advantages.new_zeros((len(batch), given[0].shape[1]))
    batch.teacher_probs[device.upload(np.flatnonzero(asked))] = device.join(given)
    batch.teacher_weights = device.upload(asked / asked.mean())


def importance_of(log_ratio: Tensor) -> Tensor:
    return log_ratio.exp().clamp(max=MAX_IMPORTANCE)


def decouple(batch: Batch, actor: Actor, device: Device) -> None:
    """Makes stale experience safe to train on (decoupled PPO; Hilton, Cobbe and Schulman, 2021).

    The clip is then measured from the policy as it is now, and the ratio of that policy to the one
    that played weighs each step. Otherwise old steps would begin outside the clip.
    """

    @torch.no_grad()
    def now(observations: Tensor, actions: Tensor) -> Tensor:
        return actor.head.log_prob(device.run(actor, observations), actions)

    log_probs = device.concatenated(now, batch.observations, batch.actions)
    batch.importance = importance_of(log_probs - batch.log_probs)
    batch.log_probs = log_probs
