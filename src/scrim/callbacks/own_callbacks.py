"""Runs the user's subclasses of `scrim.Callback`, and shows them nothing of the trainer."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np

from scrim.callback import Callback
from scrim.callbacks.live_settings import LiveSettings
from scrim.config import loading
from scrim.config.layers import edits_between
from scrim.config.tables import KeyPath, changes, flat, value_in
from scrim.config.validation import check
from scrim.errors import UserError, suggestion
from scrim.settings import value_at
from scrim.training.learner import Learner
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.usercode.imports import user_code_errors

# A setting that is changed more often is being tuned. A checkpoint for each would fill the disk.
MOST_ANNOUNCED = 5
WEIGHTS = ("rewards", "starts", "modes", "opponents")  # an entry of these at 0 is left out


@dataclass
class OwnCallbacks(TrainerCallback):
    callbacks: Sequence[Callback]
    settings: LiveSettings
    log: Callable[[str], None]
    _changed: Counter[KeyPath] = field(default_factory=Counter)

    def on_update(self, trainer: Trainer, learner: Learner, metrics: dict[str, float]) -> None:
        for callback in self.callbacks:
            name = type(callback).__name__
            with user_code_errors(f"The callback {name}"):
                callback.on_update(_Update(learner.name, metrics, name, trainer, self))

    def change(self, callback: str, assignments: Mapping[str, Any]) -> None:
        source, table = f"The callback {callback}", self.settings.config.table()
        layers = self.settings.layers
        new = layers.clock.read_tags(loading.assigned(table, assignments.items()))
        edits = edits_between(table, check(new, source).table())
        proposal = self.settings.propose(
            layers.with_edits(f"the callback {callback}", edits), source
        )
        for path in proposal.left_out:
            raise UserError(f"{source}: {'.'.join(path)} cannot change while a run trains.")
        self._changed.update(paths := list(changes(table, proposal.config.table())))
        rare = any(self._changed[path] <= MOST_ANNOUNCED for path in paths)
        self.settings.apply(proposal, f"the callback {callback} made a change" if rare else None)
        if keys := [".".join(path) for path in paths if self._changed[path] == MOST_ANNOUNCED]:
            self.log(
                f"{source} changes {', '.join(keys)} often. From now on, that is not printed or "
                "marked on the charts."
            )


class _Update:
    """The public `Update`."""

    def __init__(
        self,
        learner: str,
        metrics: dict[str, float],
        name: str,
        trainer: Trainer,
        own: OwnCallbacks,
    ) -> None:
        self.learner = learner
        self.metrics = MappingProxyType(metrics)
        self._metrics = metrics
        self._name = name
        self._trainer = trainer
        self._own = own

    def log(self, name: str, value: float) -> None:
        if not (isinstance(name, str) and name.strip() and isinstance(value, Real | np.bool_)):
            raise TypeError(f"log takes a name and a number, not {name!r:.60} and {value!r:.60}")
        if name in self._metrics or name in ("format", "stage") or _is_scrims(name):
            raise ValueError(f"the name {name} is taken by another metric")
        self._metrics[name] = float(value)

    def setting(self, key: str) -> Any:
        config = self._own.settings.config
        table = config.model_dump(mode="json")
        path = loading.key_path(key, table)
        value, parent = value_in(table, path), value_in(table, path[:-1])
        if not (
            isinstance(parent, dict) and (path[-1] in parent or "".join(path[-2:-1]) in WEIGHTS)
        ):
            raise ValueError(f"there is no setting {key}. {suggestion(key, flat(table))[:200]}")
        if isinstance(value, list) and value and isinstance(value[0], list):
            return value_at(value, self._trainer.steps)
        return value if path[-1] in parent else 0.0

    def change(self, settings: Mapping[str, Any]) -> None:
        self._own.change(self._name, settings)

    def stop(self) -> None:
        self._own.log(f"The callback {self._name} has stopped the run.")
        self._trainer.stop_requested = True


def _is_scrims(name: str) -> bool:
    """Whether the console or the charts would look for others beside a metric of this name."""
    return name.startswith(("rating/", "share/", "elo/", "outlier/")) or "seconds/" in name
