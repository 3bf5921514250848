"""Begins each stage once its metric has passed the mark."""

import difflib
import math
from collections import deque
from collections.abc import Callable
from statistics import fmean

from scrim.callbacks.live_settings import LiveSettings
from scrim.config.stages import StageSettings, with_stages
from scrim.errors import UserError
from scrim.training.learner import Learner
from scrim.training.trainer import Trainer, TrainerCallback

COUNTERS = ("steps", "updates", "seconds")  # a mean of these would only lag behind
PATIENCE = 10  # updates, before a metric that has not been seen is pointed out


class StageCallback(TrainerCallback):
    def __init__(self, settings: LiveSettings, log: Callable[[str], None]) -> None:
        self._settings = settings
        self._log = log
        self._waiting: tuple[str, StageSettings] | None = None
        self._values = deque[float]()  # of its metric, with NaN for an update that had none
        self._seen: set[str] = set()
        self._updates = 0
        self._told: set[str] = set()

    def on_update(self, trainer: Trainer, learner: Learner, metrics: dict[str, float]) -> None:
        config = self._settings.config
        self._updates += 1
        if not config.stages:
            return
        metrics["stage"] = len(config.stages) - len(config.stages_ahead)
        values = {name.lower(): value for name, value in metrics.items()}
        self._seen |= values.keys()
        for name in config.stages_ahead if self._updates >= PATIENCE else ():
            self._point_out_unknown_metric(name, config.stages[name].condition.metric.lower())
        for name in config.stages_ahead[:1]:
            stage = config.stages[name]
            if learner.name == (stage.learner or next(iter(trainer.learners))):
                value = self._mean(name, stage, values)
                if stage.condition.holds(value):
                    shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
                    self._begin(name, f"{stage.condition.metric} reached {shown}")

    def _mean(self, name: str, stage: StageSettings, metrics: dict[str, float]) -> float:
        """NaN until there have been enough updates."""
        metric = stage.condition.metric.lower()
        if metric in COUNTERS:
            return metrics[metric]
        if self._waiting != (name, stage):
            self._waiting, self._values = (name, stage), deque(maxlen=stage.updates)
        self._values.append(metrics.get(metric, math.nan))
        known = list(filter(math.isfinite, self._values))
        return fmean(known) if known and len(self._values) == stage.updates else math.nan

    def _begin(self, name: str, reason: str) -> None:
        settings, self._waiting = self._settings, None
        try:
            table = with_stages(settings.config.table(), [name])
            proposal = settings.propose(table, f"The stage {name} cannot begin")
        except UserError as error:  # such as a player's file that has gone since the launch
            self._tell(f"Error: {error}\nTraining goes on, and the stage waits.")
        else:
            settings.apply(proposal, f"the stage {name} began, as {reason}")

    def _point_out_unknown_metric(self, stage: str, metric: str) -> None:
        start = f"Warning: the stage {stage} waits for {metric}, which no update has had yet."
        if metric not in self._seen and start not in self._told:
            self._told.add(start)
            close = difflib.get_close_matches(metric, self._seen, n=1, cutoff=0.7)
            self._log(start + (f" Did you mean {close[0]}?" if close else ""))

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._log(message)
