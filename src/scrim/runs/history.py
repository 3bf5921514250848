"""What a run remembers of how its settings came to be, so that a resume keeps the changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scrim.config.schema import Config
from scrim.config.tables import Table, differences
from scrim.config.writing import as_value
from scrim.storage.changes import Change, ChangeLog
from scrim.training.learner import Learner


@dataclass
class History:
    log: ChangeLog
    given: Table  # by the settings file and --set, before any stage or callback
    announced: Config  # as of the last change in the log. A callback may be tuning others

    def record(
        self, config: Config, cause: str, learners: Mapping[str, Learner], seconds: float
    ) -> None:
        changed = differences(self.announced.table(), config.table())
        if settings := {key: list(map(as_value, values)) for key, values in changed.items()}:
            steps = {name: learner.steps for name, learner in learners.items()}
            self.log.add(Change(cause, steps, seconds, settings))
        self.announced = config

    def metadata(self, config: Table) -> dict[str, Any]:
        """For a checkpoint that has these settings."""
        tables = {"given": self.given, "announced": self.announced.table()}
        return {"changes": len(self.log.changes)} | {k: t for k, t in tables.items() if t != config}
