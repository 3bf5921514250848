"""What a logger is, and what it is told when it opens."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel


class Logger(Protocol):
    place: str  # where the user finds its charts, unless that goes without saying

    def write(self, line: Mapping[str, float]) -> None:
        """Takes one learner's metrics of one update. They include "steps"."""

    def close(self) -> None: ...


class Origin(BaseModel):
    """One learner, as this launch begins."""

    folder: Path
    steps: int  # whatever was written past these has been undone
    run: str
    learner: str | None  # None for a run's only one
    project: str
    settings: dict[str, Any]
