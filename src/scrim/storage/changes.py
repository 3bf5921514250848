"""`changes.jsonl`: a line for each time that a run's settings changed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from scrim.storage.files import append, patiently, write_atomically
from scrim.storage.jsonl import JsonlLog


@dataclass(frozen=True)
class Change:
    cause: str
    steps: Mapping[str, int]  # by learner
    seconds: float
    settings: Mapping[str, list[str]]  # by dotted key: the old and the new value, as TOML


class ChangeLog:
    def __init__(self, path: Path) -> None:
        self._log = JsonlLog(path, "changes")
        self.changes = [Change(**record) for record in self._log.read()]

    def add(self, change: Change) -> None:
        self._log.write(asdict(change))
        self.changes.append(change)

    def go_back(self, count: int) -> None:
        """To a checkpoint that had seen this many. The later ones are set aside."""
        if len(self.changes) > count:
            path = self._log.path
            lines = patiently(path.read_bytes).splitlines(keepends=True)
            whole = [line for line in lines if line.rstrip().endswith(b"}")]
            append(path.with_suffix(".undone.jsonl"), b"".join(whole[count:]))
            write_atomically(path, b"".join(whole[:count]))
            del self.changes[count:]
