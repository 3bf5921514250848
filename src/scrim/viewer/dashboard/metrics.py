"""A learner's metrics for the charts: read from its file, and averaged over runs of updates."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import orjson

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.storage.formats import require_known_format

AXES = ("steps", "seconds")
MOST_POINTS = 400  # of a line: about one for each pixel of a chart
MOST_METRICS = 500
SPEED_ROWS = 10
MOST_ROWS = 1 << 13  # in memory; past that, each row is the mean of several updates
READ_BYTES = 1 << 20  # at a time, and so the longest line
NUMBERS = {int, float}
STEP_COUNTS = ("steps", "measured_steps", "best_steps")


class MetricsReader:
    """Follows a `metrics.jsonl`, reading each line once."""

    def __init__(self, path: Path, start: int = 0) -> None:
        """Steps are given as counted from `start`."""
        self._path = path
        self.start = start
        self.changes = 0
        self._forget()

    def _forget(self) -> None:
        self.table = MetricsTable()
        self._offset = 0
        self._marks: list[tuple[int, dict[str, float]]] = []  # offsets, with the axes there
        self._zoom: tuple[tuple[int, int], MetricsTable] | None = None  # between two offsets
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
            lines = list(self._lines(data[:end]))
            if lines and (not self._marks or self._offset - self._marks[-1][0] >= READ_BYTES // 2):
                self._marks.append((self._offset, {axis: lines[0][axis] for axis in AXES}))
            self.table.extend(lines)
            self._offset += end
            self._tail = (self._tail + data[max(end - 4096, 0) : end])[-4096:]
            self.changes += 1
        return more

    def points(self, axis: str, low: float, high: float) -> dict[str, Floats]:
        """As the table's. A range too narrow for its merged rows is read from the file again."""
        points = self.table.points(axis, low, high)
        if self.table.stride == 1 or len(points[axis]) > MOST_POINTS // 2:
            return points
        start = max((offset for offset, at in self._marks if at[axis] < low), default=0)
        ends = [offset for offset, at in self._marks if at[axis] > high][1:2] or [self._offset]
        if not self._zoom or self._zoom[0] != (start, ends[0]):
            table = MetricsTable()
            with contextlib.suppress(OSError), self._path.open("rb") as file:
                file.seek(start)
                while file.tell() < ends[0] and (data := file.read(READ_BYTES)):
                    table.extend(list(self._lines(data + file.readline(READ_BYTES))))
            self._zoom = (start, ends[0]), table
        return self._zoom[1].points(axis, low, high)

    def _lines(self, data: bytes) -> Iterator[dict[str, float]]:
        for text in data.split(b"\n"):
            try:
                line = orjson.loads(text)
                require_known_format(self._path, "metrics", line.pop("format"))
            except (ValueError, LookupError, TypeError, AttributeError):
                continue  # cut short by a crash
            if all(map(line.__contains__, AXES)) and NUMBERS.issuperset(map(type, line.values())):
                for name in filter(line.__contains__, STEP_COUNTS) if self.start else ():
                    line[name] -= self.start
                yield line


class MetricsTable:
    """A row for each update, or in a long run for each `stride` updates."""

    def __init__(self) -> None:
        self.stride = 1
        self._updates = 0
        self._columns = {name: column for column, name in enumerate(AXES)}
        self._sums = np.zeros((0, len(AXES)))
        self._counts = np.zeros((0, len(AXES)), np.int32)  # of the updates that have the metric
        self._recent = deque[tuple[float, float]](maxlen=SPEED_ROWS)

    def extend(self, lines: Sequence[Mapping[str, float]]) -> None:
        alike = defaultdict[tuple[str, ...], list[int]](list)  # most lines have the same names
        for row, line in enumerate(lines):
            alike[tuple(line)].append(row)
        for name in (name for names in alike for name in names):
            if len(self._columns) < MOST_METRICS:
                self._columns.setdefault(name, len(self._columns))
        self._make_room(self._updates + len(lines))
        for names, rows in alike.items():
            kept = [place for place, name in enumerate(names) if name in self._columns]
            with np.errstate(over="ignore"):
                block = np.array([[*lines[row].values()] for row in rows], np.float32)
            columns = [self._columns[names[place]] for place in kept]
            places = (self._updates + np.array(rows)) // self.stride
            places, starts = np.unique(places, return_index=True)
            known, cells = np.isfinite(block := block[:, kept]), np.ix_(places, columns)
            self._sums[cells] += np.add.reduceat(np.where(known, block, 0), starts, dtype=float)
            self._counts[cells] += np.add.reduceat(known, starts, dtype=np.int32)
        self._updates += len(lines)
        self._recent.extend((line["steps"], line["seconds"]) for line in lines[-SPEED_ROWS:])

    def points(self, axis: str, low: float, high: float) -> dict[str, Floats]:
        """Each metric from `low` to `high` on an axis, and a point beyond either end."""
        rows, column = -(-self._updates // self.stride), self._columns[axis]
        along = _means(self._sums[:rows, column], self._counts[:rows, column], 1)
        first = max(int(np.count_nonzero(along < low)) - 1, 0)
        end = min(int(np.count_nonzero(along <= high)) + 1, rows)
        # A power of two, so that points stay where they are as a run grows.
        length = 1 << (max(end - first - 1, 0) // MOST_POINTS).bit_length()
        shown = slice(first // length * length, min(-(-end // length) * length, rows))
        means = _means(self._sums[shown], self._counts[shown], length)
        return dict(zip(self._columns, np.ascontiguousarray(means.T), strict=True))

    def speed(self) -> float:
        """Steps a second over the last updates."""
        steps, seconds = np.subtract(self._recent[-1], self._recent[0]) if self._recent else (0, 0)
        return float(steps / seconds) if seconds > 0 else 0.0

    def _make_room(self, updates: int) -> None:
        while updates > MOST_ROWS * self.stride:
            self._sums, self._counts = _merged(self._sums, 2), _merged(self._counts, 2)
            self.stride *= 2
        rows, (height, width) = -(-updates // self.stride), self._sums.shape
        if rows > height or len(self._columns) > width:
            more = (0, max(min(2 * rows, MOST_ROWS) - height, 0)), (0, len(self._columns) - width)
            self._sums, self._counts = np.pad(self._sums, more), np.pad(self._counts, more)


def _merged(rows: Array, length: int) -> Array:
    return np.add.reduceat(rows, np.arange(0, len(rows), length), dtype=rows.dtype)


def _means(sums: Array, counts: Array, length: int) -> Floats:
    """NaN where no update has a metric."""
    with np.errstate(invalid="ignore"):
        return np.asarray(_merged(sums, length) / _merged(counts, length), np.float32)
