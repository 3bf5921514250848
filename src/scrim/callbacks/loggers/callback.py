"""Hands each update's metrics to every logger."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from scrim.callbacks.loggers.jsonl import JsonlLogger
from scrim.callbacks.loggers.protocol import Origin
from scrim.callbacks.loggers.relay import Relay, chosen_relays
from scrim.config.schema import Config
from scrim.storage.folders import ONLY_LEARNER
from scrim.storage.private import hidden
from scrim.training.learner import Learner
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update


@dataclass
class LoggerCallback(TrainerCallback):
    config: Config
    run_name: str
    log: Callable[[str], None]

    def on_start(self, trainer: Trainer) -> None:
        learners = trainer.learners.items()
        self._files = {name: JsonlLogger(own.folder.metrics, own.steps) for name, own in learners}
        origins = {name: self._origin(own) for name, own in learners}
        self._relays = [Relay(k, origins, self.log) for k in chosen_relays(self.config.metrics)]

    def on_update(self, update: Update) -> None:
        learner, metrics = update.trained, update.values
        line = {name: _short(value) for name, value in metrics.items() if math.isfinite(value)}
        self._files[learner.name].write(line)
        for relay in self._relays:
            relay.write(learner.name, line)

    def on_stop(self, trainer: Trainer) -> None:
        for relay in self._relays:
            relay.close()
        for file in self._files.values():
            file.flush()

    def _origin(self, learner: Learner) -> Origin:
        return Origin(
            folder=learner.folder.path.resolve(),
            steps=learner.steps,
            run=self.run_name,
            learner=None if learner.name == ONLY_LEARNER else learner.name,
            project=self.config.metrics.wandb_project,
            settings=hidden(self.config.for_volunteers()),
        )


def _short(value: float) -> float:
    return int(value) if float(value).is_integer() else float(f"{value:.7g}")
