"""Tanks for `scrim record`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.tanks.matches import TankMatches
from scrim.games.tanks.observations import images
from scrim.games.tanks.rules import HALF_HULL, LAST_TICK, MUZZLE
from scrim.viewer.renderers.frames import SIDE_COLOURS, Shape, ring

if TYPE_CHECKING:
    from scrim.games.tanks.game import Tanks

MARGIN = 0.02
TALLEST = 0.75
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
TRAIL_SECONDS = 0.04
BURST = ring(np.zeros(2), 1) * np.resize([1, 0.45], 33)[:, None]


class TankFrameRenderer:
    sides = ("left", "right")
    longest_ticks = LAST_TICK

    def __init__(self, game: "Tanks") -> None:
        self._game = game
        size = np.array([game.level.columns, game.level.rows])
        self._middle = game.level.corner + size / 2
        self._tile = float((np.array([1 - 2 * MARGIN, TALLEST]) / size).min())
        self.height = game.level.rows * self._tile + 2 * MARGIN

    def full_games(self, mode: str, count: int, seed: int) -> TankMatches:
        return self._game.full_games(mode, count, seed, fixed_sides=True)

    def arrays(self, matches: TankMatches) -> dict[str, Array]:
        names = ("position", "move", "aim", "bullets", "flying")
        return {name: getattr(matches.state, name) for name in names} | {"dead": matches.dead}

    def backdrop(self) -> Sequence[Shape]:
        level, shapes = self._game.level, []
        for row, column in np.argwhere(level.floor | level.walls):
            centre = np.add(level.corner, (column + 0.5, row + 0.5))
            if level.walls[row, column]:
                shapes.append(self._shape(centre + 0.5 * CORNERS, "#2a3446"))
                shapes.append(self._shape(centre + 0.44 * CORNERS, "#364359"))
            else:
                colour = ("#141a24", "#19212e")[(row + column) % 2]
                shapes.append(self._shape(centre + 0.5 * CORNERS, colour))
        return shapes

    def shapes(self, matches: TankMatches) -> Sequence[Shape]:
        parts = (self._tank, self._fire)
        return [shape for part in parts for tank in (0, 1) for shape in part(matches, tank)]

    def clock(self, matches: TankMatches) -> str:
        return matches.clock_face

    def views(self, matches: TankMatches, seats: Ints) -> Array:
        seen = images(matches.state, matches.level, self._game.settings.pixels_per_tile)
        return np.asarray(seen[np.arange(matches.count), seats])

    def _tank(self, matches: TankMatches, tank: int) -> Iterator[Shape]:
        centre, aim = matches.state.position[0, tank], matches.state.aim[0, tank]
        yield self._shape(ring(centre, 0.62), SIDE_COLOURS[tank] + "24")
        yield self._shape(centre + CORNERS * HALF_HULL, "#5b6980")
        yield self._shape(centre + CORNERS * HALF_HULL * (0.93, 0.66), SIDE_COLOURS[tank])
        yield self._shape(np.array([centre, centre + 0.8 * MUZZLE * aim]), "#e8edf5", 0.09)
        yield self._shape(ring(centre, 0.13), "#e8edf5")

    def _fire(self, matches: TankMatches, tank: int) -> Iterator[Shape]:
        state = matches.state
        for head, velocity in state.bullets[0, tank, state.flying[0, tank]].reshape(-1, 2, 2):
            trail = np.array([head, head - velocity * TRAIL_SECONDS])
            yield self._shape(trail, SIDE_COLOURS[tank] + "70", 0.08)
            yield self._shape(ring(head, 0.09), SIDE_COLOURS[tank])
        if matches.dead[0, tank]:
            yield self._shape(state.position[0, tank] + 0.95 * BURST, "#ff6b7ac0")
            yield self._shape(state.position[0, tank] + 0.5 * BURST, "#e8edf5")

    def _shape(self, points: Floats, colour: str, width: float = 0.0) -> Shape:
        """From tiles, where y is up."""
        offsets = (points - self._middle) * (self._tile, -self._tile)
        return Shape(offsets + np.array([0.5, self.height / 2]), colour, width * self._tile)
