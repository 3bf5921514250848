"""Begins each stage once its metric has passed the mark."""

import difflib
import math
from collections.abc import Callable
from statistics import fmean

from scrim.callbacks.live_settings import LiveSettings
from scrim.config.stages import StageSettings, held_back
from scrim.errors import UserError
from scrim.settings import in_use
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update

COUNTERS = ("steps", "updates", "seconds")  # a mean of these would only lag behind
PATIENCE = 10  # updates, before a metric that has not been seen is pointed out


class StageCallback(TrainerCallback):
    def __init__(self, settings: LiveSettings, log: Callable[[str], None]) -> None:
        self._settings = settings
        self._log = log
        self._seen: set[str] = set()
        self._updates = 0
        self._told: set[str] = set()

    def on_start(self, trainer: Trainer) -> None:
        for name in filter(self._settings.layers.is_held, self._settings.config.stages_ahead):
            self._log(held_back(name))

    def on_update(self, update: Update) -> None:
        config, metrics = self._settings.config, update.values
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
            its_turn = update.learner == (stage.learner or next(iter(config.roles)))
            if its_turn and not self._settings.layers.is_held(name):
                value = self._mean(name, stage, values)
                if stage.condition.holds(value):
                    shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
                    self._begin(name, f"{stage.condition.metric} reached {shown}")

    def _mean(self, name: str, stage: StageSettings, metrics: dict[str, float]) -> float:
        """NaN until enough updates have had the metric. A resume keeps their values."""
        metric, notes = stage.condition.metric.lower(), self._settings.history.notes
        if metric in COUNTERS:
            return metrics[metric]
        awaited = [name, metric, stage.learner]
        values = notes["stage_values"] if notes.get("stage") == awaited else []
        if math.isfinite(metrics.get(metric, math.nan)):
            values = [*values, float(metrics[metric])][-stage.updates :]
        notes |= {"stage": awaited, "stage_values": values}
        return fmean(values) if len(values) == stage.updates else math.nan

    def _begin(self, name: str, reason: str) -> None:
        settings = self._settings
        try:
            layers = settings.layers.with_stage(name)
            proposal = settings.propose(layers, f"The stage {name} cannot begin")
        except UserError as error:  # such as a player's file that has gone since the launch
            self._tell(f"Error: {error}\nTraining goes on, and the stage waits.")
        else:
            settings.apply(proposal, f"the stage {name} began, as {reason}")

    def _point_out_unknown_metric(self, stage: str, metric: str) -> None:
        start = f"Warning: the stage {stage} waits for {metric}, which no update has had yet."
        league, kind = self._settings.config.league, metric.partition("/")[0]
        measured = {"share": league.points, "rating": in_use(league.evaluation_share)}.get(kind)
        if measured and not any(name.startswith(f"{kind}/") for name in self._seen):
            return  # the first of those takes a while
        if metric not in self._seen and start not in self._told:
            self._told.add(start)
            close = difflib.get_close_matches(metric, self._seen, n=1, cutoff=0.7)
            self._log(start + (f" Did you mean {close[0]}?" if close else ""))

    def _tell(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._log(message)
