"""Hands each update's figures to every sink of a run."""

import math
from collections.abc import Callable, Mapping

from scrim.storage.folders import ONLY_LEARNER
from scrim.training.loggers.jsonl import JsonlSink
from scrim.training.loggers.protocol import Origin
from scrim.training.loggers.relay import Relay, chosen_relays
from scrim.training.setup import Run


class Metrics:
    def __init__(self, run: Run, say: Callable[[str], None]) -> None:
        self._files = {n: JsonlSink(t.folder.metrics, t.steps) for n, t in run.trainees.items()}
        kinds = chosen_relays(run.config.metrics)
        self._relays = [Relay(kind, _origins(run), say) for kind in kinds]

    def write(self, learner: str, figures: Mapping[str, float]) -> None:
        line = as_line(figures)
        self._files[learner].write(line)
        for relay in self._relays:
            relay.write(learner, line)

    def close(self) -> None:
        for relay in self._relays:
            relay.close()


def _origins(run: Run) -> dict[str, Origin]:
    return {
        name: Origin(
            folder=trainee.folder.path.resolve(),
            steps=trainee.steps,
            run=run.folder.path.resolve().name,
            learner=None if name == ONLY_LEARNER else name,
            project=run.config.metrics.wandb_project,
            settings=run.config.for_volunteers(),
        )
        for name, trainee in run.trainees.items()
    }


def as_line(figures: Mapping[str, float]) -> dict[str, float]:
    """What sinks take: the finite figures, to seven digits."""
    return {name: _short(value) for name, value in figures.items() if math.isfinite(value)}


def _short(value: float) -> float:
    return int(value) if float(value).is_integer() else float(f"{value:.7g}")
