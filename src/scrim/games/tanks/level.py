"""A level: its tiles, and what follows from them."""

import math
from functools import cached_property

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.tanks.ground import Ground
from scrim.games.tanks.rules import BULLET_STRIDE, RELOAD_TICKS, SEEN_BULLETS

GRAZE = 1e-4  # a bullet that comes this close to a wall stops, so none slips between two corners


class Level:
    """`walls` and `floor` are (rows, columns), row 0 at the bottom. All outside them is wall."""

    def __init__(self, corner: tuple[int, int], walls: Flags, floor: Flags) -> None:
        self.corner = corner  # x and y of the lower left tile
        self.walls = walls
        self.floor = floor  # only drawn
        self.rows, self.columns = walls.shape
        longest_flight = math.hypot(*walls.shape) / BULLET_STRIDE
        # Room for every bullet that one tank can have in flight, and the one it is about to fire.
        self.slots = max(SEEN_BULLETS, math.ceil(longest_flight / RELOAD_TICKS) + 1)
        self._fenced = np.pad(walls, 1, constant_values=True)

    @cached_property
    def ground(self) -> Ground:
        return Ground(self.corner, self.walls)

    def distance_to_wall(self, starts: Floats, directions: Floats) -> Floats:
        """(rays,) from (rays, 2) points along unit vectors. It is exact, so no corner is cut."""
        x, y = (starts.astype(float) - self.corner + 1).T
        dx, dy = directions.astype(float).T
        return np.minimum(
            _first_wall(self._fenced.T, x, dx, y, dy), _first_wall(self._fenced, y, dy, x, dx)
        )


def _first_wall(walls: Flags, a: Floats, da: Floats, b: Floats, db: Floats) -> Floats:
    """How far each ray goes until it enters a wall through a side that lies across axis `a`."""
    lines, across = walls.shape
    forward = da > 0
    steps = np.arange(1, lines)[:, None]
    entered = (a.astype(np.intp) + np.where(forward, 1, -1) * steps).clip(0, lines - 1)
    distance = (np.where(forward, -a % -1, a % 1 - 1) + steps) / np.maximum(abs(da), 1e-9)
    at = (b + db * distance).clip(0.5, across - 0.5)
    cells, row = walls.ravel(), entered * across
    hit = cells[row + (at - GRAZE).astype(np.intp)] | cells[row + (at + GRAZE).astype(np.intp)]
    first: Floats = distance[hit.argmax(axis=0), np.arange(len(a))]
    return first
