"""A learner's metrics for the charts: read from its file, and averaged over runs of updates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import orjson

from scrim.arrays import Floats
from scrim.errors import UserError
from scrim.storage.formats import require_known_format

AXES = ("steps", "seconds")
MOST_POINTS = 400  # of a line: about one for each pixel of a chart
MOST_METRICS = 500
SPEED_ROWS = 10
READ_BYTES = 8 << 20  # at a time, and so the longest line
NUMBERS = {int, float}


class MetricsReader:
    """Follows a `metrics.jsonl`, reading each line once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.changes = 0
        self._forget()

    def _forget(self) -> None:
        self.table = MetricsTable()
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
                data = file.read(READ_BYTES)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise UserError(f"Cannot read {self._path}: {error.strerror}.") from error
        more = len(data) == READ_BYTES
        # A last line with no end is still being written, unless it is too long to be one.
        if end := data.rfind(b"\n") + 1 or more * READ_BYTES:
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


class MetricsTable:
    """A row for each update."""

    def __init__(self) -> None:
        self.rows = 0
        self._columns = {name: column for column, name in enumerate(AXES)}
        self._values = np.zeros((0, len(AXES)), np.float32)  # NaN where an update lacks a metric
        self._means: dict[int, Floats] = {}  # of whole stretches, by their length

    def extend(self, lines: Sequence[Mapping[str, float]]) -> None:
        alike = defaultdict[tuple[str, ...], list[int]](list)  # most lines have the same names
        for row, line in enumerate(lines):
            alike[tuple(line)].append(row)
        for name in (name for names in alike for name in names):
            if len(self._columns) < MOST_METRICS:
                self._columns.setdefault(name, len(self._columns))
        self._make_room(self.rows + len(lines))
        for names, rows in alike.items():
            kept = [place for place, name in enumerate(names) if name in self._columns]
            with np.errstate(over="ignore"):
                block = np.array([[*lines[row].values()] for row in rows], np.float32)
            columns = [self._columns[names[place]] for place in kept]
            self._values[np.ix_(self.rows + np.array(rows), columns)] = block[:, kept]
        self.rows += len(lines)

    def points(self, axis: str, low: float, high: float) -> dict[str, Floats]:
        """Each metric from `low` to `high` on an axis, and a point beyond either end."""
        along = self._values[: self.rows, self._columns[axis]]
        first = max(int(np.count_nonzero(along < low)) - 1, 0)
        end = min(int(np.count_nonzero(along <= high)) + 1, self.rows)
        # A power of two, so that points stay where they are as a run grows.
        length = 1 << (max(end - first - 1, 0) // MOST_POINTS).bit_length()
        means = self._stretches(length)[first // length : -(-end // length)]
        return dict(zip(self._columns, np.ascontiguousarray(means.T), strict=True))

    def speed(self) -> float:
        """Steps a second over the last updates."""
        recent = self._values[max(self.rows - SPEED_ROWS, 0) : self.rows, : len(AXES)]
        steps, seconds = np.diff(recent, axis=0).sum(axis=0).tolist()
        return float(steps / seconds) if seconds > 0 else 0.0

    def _stretches(self, length: int) -> Floats:
        if length == 1:
            return self._values[: self.rows]
        known = self._means.get(length, self._values[:0])
        fresh = _means(self._values[len(known) * length : self.rows], length)
        means: Floats = np.concatenate([known, fresh])
        self._means[length] = means[: self.rows // length]
        return means

    def _make_room(self, rows: int) -> None:
        old, width = self._values, len(self._columns)
        if rows > len(old) or width > old.shape[1]:
            self._values = np.full((rows + rows // 2, width), np.nan, np.float32)
            self._values[: self.rows, : old.shape[1]] = old[: self.rows]
            self._means.clear()


def _means(values: Floats, length: int) -> Floats:
    starts, known = np.arange(0, len(values), length), np.isfinite(values)
    totals = np.add.reduceat(np.where(known, values, 0), starts, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / np.add.reduceat(known, starts, dtype=np.int32), np.float32)
