"""Hands each update's figures to every sink of a run."""

import math
from collections.abc import Callable, Mapping

from scrim.storage.folders import ONLY_LEARNER
from scrim.training.loggers.jsonl import JsonlLogger
from scrim.training.loggers.protocol import Origin
from scrim.training.loggers.relay import Relay, chosen_relays
from scrim.training.setup import Run


class Metrics:
    def __init__(self, run: Run, log: Callable[[str], None]) -> None:
        self._files = {n: JsonlLogger(t.folder.metrics, t.steps) for n, t in run.learners.items()}
        kinds = chosen_relays(run.config.metrics)
        self._relays = [Relay(kind, _origins(run), log) for kind in kinds]

    def write(self, learner: str, metrics: Mapping[str, float]) -> None:
        line = as_line(metrics)
        self._files[learner].write(line)
        for relay in self._relays:
            relay.write(learner, line)

    def close(self) -> None:
        for relay in self._relays:
            relay.close()


def _origins(run: Run) -> dict[str, Origin]:
    return {
        name: Origin(
            folder=learner.folder.path.resolve(),
            steps=learner.steps,
            run=run.folder.path.resolve().name,
            learner=None if name == ONLY_LEARNER else name,
            project=run.config.metrics.wandb_project,
            settings=run.config.for_volunteers(),
        )
        for name, learner in run.learners.items()
    }


def as_line(metrics: Mapping[str, float]) -> dict[str, float]:
    """What sinks take: the finite figures, to seven digits."""
    return {name: _short(value) for name, value in metrics.items() if math.isfinite(value)}


def _short(value: float) -> float:
    return int(value) if float(value).is_integer() else float(f"{value:.7g}")
