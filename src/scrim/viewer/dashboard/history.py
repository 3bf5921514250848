"""Follows a `metrics.jsonl`, reading each line once."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from scrim.errors import UserError
from scrim.storage.formats import require_known_format
from scrim.viewer.dashboard.table import AXES, Table

BITE = 8 << 20  # bytes at a time, and so the longest line
NUMBERS = {int, float}


class History:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.changes = 0
        self._forget()

    def _forget(self) -> None:
        self.table = Table()
        self._offset = 0
        self._tail = b""  # what came just before the offset

    def read_on(self) -> bool:
        """Takes in some new lines, and says whether more are waiting."""
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset - len(self._tail))
                if file.read(len(self._tail)) != self._tail:  # back to an older checkpoint
                    self._forget()
                    self.changes += 1
                    file.seek(0)
                data = file.read(BITE)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise UserError(f"Cannot read {self._path}: {error.strerror}.") from error
        more = len(data) == BITE
        # A last line with no end is still being written, unless it is too long to be one.
        if end := data.rfind(b"\n") + 1 or more * BITE:
            self.table.extend(list(self._lines(data[:end])))
            self._offset += end
            self._tail = (self._tail + data[max(end - 4096, 0) : end])[-4096:]
            self.changes += 1
        return more

    def _lines(self, data: bytes) -> Iterator[dict[str, float]]:
        for text in data.split(b"\n"):
            try:
                line = orjson.loads(text)
                require_known_format(self._path, "metrics", line.pop("format"))
            except (ValueError, LookupError, TypeError, AttributeError):
                continue  # cut short by a crash
            if all(map(line.__contains__, AXES)) and NUMBERS.issuperset(map(type, line.values())):
                yield line
