"""Every setting of a run."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from scrim.base.folder import ONLY_LEARNER
from scrim.base.settings import AutoCount, Number, Settings, Whole, whole_number
from scrim.games.catalogue import GameSettings
from scrim.learning.settings import PPOSettings
from scrim.policies.settings import PolicySettings

MAX_WORKERS = 256


def _worker_count(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "auto":
        return "auto"
    if not 0 <= whole_number(value) <= MAX_WORKERS:
        raise ValueError(f'expected "auto" or a number from 0 to {MAX_WORKERS}, not {value!r}')
    return whole_number(value)


class WorkerSettings(Settings):
    count: Annotated[int | Literal["auto"], BeforeValidator(_worker_count)] = "auto"
    """Worker processes. 0 plays in the learner's own process, the same way for the same seed."""
    seats: AutoCount = "auto"
    """Seats that each worker plays at once, in each mode."""
    segment_steps: Annotated[Whole, Field(ge=1, le=10_000)] = 32
    """Decisions a seat in each segment that a worker hands over."""
    max_lag: Annotated[Whole, Field(le=100)] = 1
    """How many updates old experience may be. At 0 workers wait while the learner trains."""
    timeout_seconds: Annotated[Number, Field(gt=0)] = 60.0
    """A worker that makes no progress for this long is restarted."""


class CheckpointSettings(Settings):
    every_seconds: Annotated[Number, Field(ge=0)] = 60.0
    """Training time between checkpoints."""
    keep: Annotated[Whole, Field(ge=1)] = 5
    """How many of the newest checkpoints to keep, milestones aside."""
    milestone_steps: Whole = 100_000_000
    """A checkpoint is kept for good at each multiple of this; 0 for none."""


@dataclass(frozen=True)
class LearnerConfig:
    """The settings that one learner trains with."""

    game: GameSettings
    policy: PolicySettings
    ppo: PPOSettings


class Config(Settings):
    seed: Whole = 0
    """Seeds the first weights, the starts and the sampling of actions."""
    game: GameSettings = GameSettings()
    policy: PolicySettings = PolicySettings()
    ppo: PPOSettings = PPOSettings()
    workers: WorkerSettings = WorkerSettings()
    checkpoints: CheckpointSettings = CheckpointSettings()

    def each_learner(self) -> dict[str, LearnerConfig]:
        return {ONLY_LEARNER: LearnerConfig(self.game, self.policy, self.ppo)}
