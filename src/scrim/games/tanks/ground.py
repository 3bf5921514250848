"""Where a tank's centre can be, and how it drives there."""

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.games.tanks.rules import HALF_HULL, SPAWN_JITTER, SPAWN_X

# Cells a tile. Half a hull is a whole number of them, so a cell is free or blocked throughout.
FINE = 8
SKIN = 1e-3  # a tank stops this far from what blocks it, which keeps rounding out of the walls
HULL = 2 * np.array(HALF_HULL, np.float32)[:, None]


class Ground:
    def __init__(self, corner: tuple[int, int], walls: Flags) -> None:
        blocked = walls.T.repeat(FINE, axis=0).repeat(FINE, axis=1)  # (x, y)
        for axis, half in enumerate(HALF_HULL):
            blocked = _widened(blocked, axis, round(half * FINE))
        self._corner = corner
        self._strides = (blocked.shape[1], 1)
        self._limits = [_free_runs(blocked, axis, corner[axis]) for axis in (0, 1)]
        free = np.argwhere(~blocked) / FINE + corner
        # The lower left corners of the free cells where a tank may start: on the left, the right.
        self.spawns = [
            free[(abs(free + 0.5 / FINE - (x, 0)) < SPAWN_JITTER).all(axis=1)]
            for x in (-SPAWN_X, SPAWN_X)
        ]

    def spawn(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, 2, 2): a place on the left and one on the right."""
        cells = np.stack([side[rng.integers(len(side), size=count)] for side in self.spawns], 1)
        return np.asarray(cells + rng.uniform(SKIN, 1 / FINE - SKIN, cells.shape))

    def drive(self, position: Floats, stride: Floats, ticks: int) -> Floats:
        """(ticks + 1, matches, 2 tanks, 2): the path, at `stride` units a tick.

        The axes take turns, so a tank slides along whatever blocks it.
        """
        path = np.empty((ticks + 1, 2, 2, len(position)), np.float32)  # matches last, for speed
        path[0], stride = position.T, np.ascontiguousarray(stride.T)
        apart = abs(path[0, :, 0] - path[0, :, 1]) - abs(stride).sum(axis=1) * ticks
        may_meet = (apart < HULL + SKIN).all(axis=0).any()
        cell = [self._cell(path[0, axis], axis) for axis in (0, 1)]
        for tick in range(ticks):
            for axis, (low, high) in enumerate(self._limits):
                before, after, here = path[tick, axis], path[tick + 1, axis], cell[0] + cell[1]
                np.maximum(before + stride[axis], low[here], out=after)
                np.minimum(after, high[here], out=after)
                if may_meet:
                    _keep_apart(before, after, path[tick + axis, 1 - axis], axis)
                cell[axis] = self._cell(after, axis)
        return path.transpose(0, 3, 2, 1)

    def _cell(self, coordinate: Floats, axis: int) -> Ints:
        return ((coordinate - self._corner[axis]) * FINE).astype(np.intp) * self._strides[axis]


def _keep_apart(before: Floats, after: Floats, other_axis: Floats, axis: int) -> None:
    """Shortens the (2, matches) moves that would make the hulls overlap. Neither tank pushes."""
    depth = HULL[axis] + SKIN - abs(after[0] - after[1])
    met = np.flatnonzero((depth > 0) & (abs(other_axis[0] - other_axis[1]) < HULL[1 - axis]))
    if len(met):
        toward = np.sign(before[::-1, met] - before[:, met])
        closing = np.maximum((after[:, met] - before[:, met]) * toward, 0)
        excess = np.minimum(depth[met] / np.maximum(closing.sum(axis=0), 1e-9), 1)
        after[:, met] -= toward * closing * excess


def _widened(blocked: Flags, axis: int, cells: int) -> Flags:
    padding = [(cells, cells) if a == axis else (0, 0) for a in (0, 1)]
    padded = np.pad(blocked, padding, constant_values=True)
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * cells + 1, axis=axis)
    return np.asarray(windows.any(axis=-1))


def _free_runs(blocked: Flags, axis: int, start: int) -> tuple[Floats, Floats]:
    """For each cell, flat: the least and the greatest coordinate that a tank can drive to."""
    index = np.indices(blocked.shape)[axis]
    below = np.maximum.accumulate(np.where(blocked, index, 0), axis=axis) + 1
    flipped = np.flip(np.where(blocked, index, blocked.shape[axis]), axis)
    above = np.flip(np.minimum.accumulate(flipped, axis=axis), axis)
    low, high = below / FINE + start + SKIN, above / FINE + start - SKIN
    return low.astype(np.float32).ravel(), high.astype(np.float32).ravel()
