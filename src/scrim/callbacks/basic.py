"""The callbacks that keep a run's files and obey its user."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from scrim.callbacks.controls import Controls
from scrim.config.schema import Config
from scrim.storage.files import Held
from scrim.storage.folders import RunFolder
from scrim.training.status import publish_status, summarise
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.workers.jobs import Advance, Stopped

STATUS_SECONDS = 1.0


@dataclass
class CheckpointCallback(TrainerCallback):
    every_seconds: float
    log: Callable[[str], None] = print

    def on_start(self, trainer: Trainer) -> None:
        self._saved_at = trainer.progress.seconds

    def on_change(self, trainer: Trainer, config: Config) -> None:
        self.every_seconds = config.checkpoints.every_seconds

    def on_tick(self, trainer: Trainer) -> None:
        due = trainer.progress.seconds - self._saved_at >= self.every_seconds
        if due or any(learner.at_milestone for learner in trainer.learners.values()):
            save(trainer, self.log)
            self._saved_at = trainer.progress.seconds


@dataclass
class ControlsCallback(TrainerCallback):
    """Pauses, saves and stops at a key or a signal."""

    controls: Controls
    log: Callable[[str], None]

    def on_tick(self, trainer: Trainer) -> None:
        self.controls.poll()
        trainer.paused = self.controls.paused
        trainer.stop_requested |= self.controls.quit
        if self.controls.save:
            self.controls.save = False
            save(trainer, self.log)
            self.log(f"Saved at {trainer.steps:,} steps.")

    on_start = on_tick


@dataclass
class JobCallback(TrainerCallback):
    """Tells a population or a sweep how far its job has come, and hears when to stop."""

    advance: Advance
    steps: int  # that it has told of
    cut_short: bool = False

    def on_tick(self, trainer: Trainer) -> None:
        before, self.steps = self.steps, max(trainer.steps, self.steps)
        try:
            self.advance(self.steps - before)
        except Stopped:
            trainer.stop_requested = True

    def on_stop(self, trainer: Trainer) -> None:
        self.cut_short = trainer.stop_requested


@dataclass
class StatusCallback(TrainerCallback):
    """Writes what `scrim status` and the dashboard show of a run while it trains."""

    folder: RunFolder
    _written_at = -math.inf

    def on_tick(self, trainer: Trainer) -> None:
        if time.monotonic() - self._written_at >= STATUS_SECONDS:
            self._written_at = time.monotonic()
            publish_status(self.folder, status_of(trainer))

    on_start = on_tick


def save(trainer: Trainer, log: Callable[[str], None]) -> None:
    try:
        trainer.save()
    except Held as error:
        log(f"Warning: another program has {error.path} open. The next save will try it again.")


def status_of(trainer: Trainer) -> dict[str, Any]:
    seconds = trainer.progress.seconds
    status = summarise({name: own.counters(seconds) for name, own in trainer.learners.items()})
    if trainer.bottleneck:
        status["bottleneck"] = trainer.bottleneck._asdict()
    return status | {"workers": trainer.sampler.worker_stats.connected()}
