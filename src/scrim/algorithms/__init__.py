"""PPO and distillation. Nothing here knows which game it is learning."""

from collections.abc import Sequence
from typing import Protocol

from scrim.rollouts.segment import Segment


class Algorithm(Protocol):
    def update(self, segments: Sequence[Segment], steps: int) -> dict[str, float]:
        """Trains on new experience, and gives its metrics. `steps` says where schedules stand."""
