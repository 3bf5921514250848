"""Whether experience has the log-probabilities that the learner computes for it.

PPO's ratios rest on this. It fails if play runs other weights, keeps other observations than it
acted on, or computes wrongly.
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.func import functional_call

from scrim.algorithms.algorithm import Algorithm
from scrim.rollouts.segment import Segment

SEGMENTS, STEPS = 4, 32  # that are checked in an update, and of each
MOST_COPIES = 4
TOLERANCE = {False: 0.02, True: 0.1}  # of the mean gap, by bfloat16. With it, ace has 0.008


class Agreement:
    """Play goes on during an update, so this keeps the actor's last few weights."""

    def __init__(self) -> None:
        self._weights: dict[int, dict[str, Tensor]] = {}

    @torch.no_grad()
    def gap(self, algorithm: Algorithm, segments: Sequence[Segment]) -> float | None:
        """The mean over a sample, or None if all are too old. Call it before each update."""
        oldest = min((segment.version for segment in segments), default=algorithm.updates)
        oldest = max(oldest, algorithm.updates - MOST_COPIES)
        self._weights = {at: own for at, own in self._weights.items() if at >= oldest}
        actor = algorithm.actor
        tensors = [*actor.named_parameters(), *actor.named_buffers()]
        self._weights[algorithm.updates] = {name: tensor.clone() for name, tensor in tensors}
        if not (known := [segment for segment in segments if segment.version in self._weights]):
            return None
        # By turns, so that one faulty worker among many is found.
        turn = algorithm.updates * SEGMENTS % len(known)
        sample = (known[turn:] + known[:turn])[:SEGMENTS]
        observations, actions, played = (
            algorithm.device.join([getattr(s, name)[:: s.steps // STEPS | 1] for s in sample])
            for name in ("observations", "actions", "log_probs")
        )
        # Where the learner's process runs inference, new weights take over within a segment.
        first = min(segment.version for segment in sample)
        versions = [own for version, own in self._weights.items() if version >= first]
        outputs = (
            algorithm.device.run(partial(functional_call, actor, own), observations)
            for own in versions
        )
        ours = torch.stack([actor.head.log_prob(own, actions) for own in outputs])
        # A step that the learner cannot compute either is no fault of play's.
        gaps = (ours - played).abs().nan_to_num(100, 100).where(ours.isfinite(), 0)
        return float(gaps.amin(dim=0).mean())
