"""What a run's checkpoints remember beside its learners, so that a resume goes on as it would."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scrim.config.layers import Layers
from scrim.config.schema import Config
from scrim.config.tables import differences
from scrim.config.writing import as_value
from scrim.storage.changes import Change, ChangeLog


@dataclass
class History:
    log: ChangeLog
    layers: Layers
    announced: Config  # as of the last change in the log. A callback may be tuning others
    notes: dict[str, Any] = field(default_factory=dict)  # of Scrim's own callbacks, as JSON

    def record(self, config: Config, cause: str, steps: Mapping[str, int], seconds: float) -> None:
        """`steps` is by learner."""
        changed = differences(self.announced.table(), config.table())
        if settings := {key: list(map(as_value, values)) for key, values in changed.items()}:
            self.log.add(Change(cause, steps, seconds, settings))
        self.announced = config

    def metadata(self, config: Config) -> dict[str, Any]:
        """For a checkpoint that has these settings."""
        metadata = {
            "changes": len(self.log.changes),
            "layers": self.layers.model_dump(mode="json"),
            "notes": self.notes,
        }
        return metadata | (
            {} if self.announced == config else {"announced": self.announced.table()}
        )
