"""A file of JSON lines that only grows. A crash can cost its last line and no other."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scrim.storage.files import append
from scrim.storage.formats import FORMATS, require_known_format


class JsonlLog:
    def __init__(self, path: Path, kind: str) -> None:
        self.path = path
        self._kind = kind
        self._fresh_line = False

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def read(self, offset: int = 0) -> Iterator[dict[str, Any]]:
        """The whole records from a byte offset on."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(offset)
            for line in file:
                try:
                    record = json.loads(line)
                    version = int(record.pop("format"))
                except (ValueError, LookupError, TypeError, AttributeError):
                    continue  # cut short by a crash
                require_known_format(self.path, self._kind, version)
                yield record

    def write(self, record: Mapping[str, Any]) -> None:
        line = json.dumps({**record, "format": FORMATS[self._kind]}).encode() + b"\n"
        if not self._fresh_line and self.size:
            with self.path.open("rb") as file:
                file.seek(-1, 2)
                line = line if file.read() == b"\n" else b"\n" + line
        append(self.path, line, durable=True)
        self._fresh_line = True
