"""A learner's figures, a row for each update, and their means over stretches of updates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from scrim.arrays import Floats

AXES = ("steps", "seconds")
MOST_POINTS = 400  # of a line: about one for each pixel of a chart
MOST_FIGURES = 500
SPEED_ROWS = 10


class Table:
    def __init__(self) -> None:
        self.rows = 0
        self._columns = {name: column for column, name in enumerate(AXES)}
        self._values = np.zeros((0, len(AXES)), np.float32)  # NaN where an update lacks a figure
        self._means: dict[int, Floats] = {}  # of whole stretches, by their length

    def extend(self, lines: Sequence[Mapping[str, float]]) -> None:
        alike = defaultdict[tuple[str, ...], list[int]](list)  # most lines have the same names
        for row, line in enumerate(lines):
            alike[tuple(line)].append(row)
        for name in (name for names in alike for name in names):
            if len(self._columns) < MOST_FIGURES:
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
        """Each figure from `low` to `high` on an axis, and a point beyond either end."""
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
