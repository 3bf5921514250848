"""What every callback is given after an update. `scrim.Update` is the public part of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from scrim.config import loading
from scrim.config.schema import Config
from scrim.config.tables import flat, value_in
from scrim.errors import suggestion
from scrim.settings import value_at
from scrim.training.learner import Learner

WEIGHTS = (
    "rewards",
    "starts",
    "drills",
    "modes",
    "opponents",
)  # an entry of these at 0 is left out


class Steering(Protocol):
    """How a run takes orders. `caller` is a callback's name."""

    config: Config

    def change(self, caller: str, settings: Mapping[str, Any]) -> None: ...

    def stop(self, caller: str) -> None: ...


@dataclass
class Update:
    caller: str
    trained: Learner
    values: dict[str, float]  # the metrics. What a callback adds reaches those after it
    run_steps: int
    steering: Steering | None  # a population's member has none, and no callbacks of the user's

    @property
    def learner(self) -> str:
        return self.trained.name

    @property
    def metrics(self) -> Mapping[str, float]:
        return MappingProxyType(self.values)

    def log(self, name: str, value: float) -> None:
        if not (isinstance(name, str) and name.strip() and isinstance(value, Real | np.bool_)):
            raise TypeError(f"log takes a name and a number, not {name!r:.60} and {value!r:.60}")
        if name in self.values or name in ("format", "stage") or _is_scrims(name):
            raise ValueError(f"the name {name} is taken by another metric")
        self.values[name] = float(value)

    def setting(self, key: str) -> Any:
        assert self.steering
        table = self.steering.config.model_dump(mode="json")
        path = loading.key_path(key, table)
        value, parent = value_in(table, path), value_in(table, path[:-1])
        if not (
            isinstance(parent, dict) and (path[-1] in parent or "".join(path[-2:-1]) in WEIGHTS)
        ):
            raise ValueError(f"there is no setting {key}. {suggestion(key, flat(table))[:200]}")
        if isinstance(value, list) and value and isinstance(value[0], list):
            return value_at(value, self.run_steps)
        return value if path[-1] in parent else 0.0

    def change(self, settings: Mapping[str, Any]) -> None:
        assert self.steering
        self.steering.change(self.caller, settings)

    def stop(self) -> None:
        assert self.steering
        self.steering.stop(self.caller)


def _is_scrims(name: str) -> bool:
    """Whether the console or the charts would look for others beside a metric of this name."""
    return name.startswith(("rating/", "share/", "elo/", "outlier/")) or "seconds/" in name
