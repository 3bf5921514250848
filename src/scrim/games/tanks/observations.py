"""What a player sees: a vector, or an image."""

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.tanks.level import Level
from scrim.games.tanks.rules import HALF_HULL, SEEN_BULLETS
from scrim.games.tanks.state import State, tank_size

VECTOR_SIZE = 2 * tank_size(SEEN_BULLETS)
SELF, WALLS, ENEMY = range(3)  # an image's channels: red, green and blue


def vectors(state: State) -> Floats:
    """(matches, 2, 52): each seat's own tank, and then its enemy."""
    tanks = state.data[..., : VECTOR_SIZE // 2]
    return np.concatenate([tanks, tanks[:, ::-1]], axis=2)


def image_shape(level: Level, pixels: int) -> tuple[int, int, int]:
    return level.rows * pixels, level.columns * pixels, 3


def images(state: State, level: Level, pixels: int) -> Array:
    """(matches, 2, height, width, 3) bytes, row 0 at the bottom, at `pixels` a tile.

    A tank lights every pixel that its hull touches, and a bullet the one that it is in.
    """
    shape = image_shape(level, pixels)
    background = np.zeros(shape, np.uint8)
    background[..., WALLS] = level.walls.repeat(pixels, axis=0).repeat(pixels, axis=1) * 255
    seen = np.empty((len(state), 2, *shape), np.uint8)
    seen[:] = background

    def pixel(points: Floats, axis: int) -> Ints:
        return ((points - level.corner[axis]) * pixels).clip(0, shape[1 - axis] - 1).astype(np.intp)

    def paint(match: Ints, tank: Ints, x: Floats, y: Floats) -> None:
        row, column = pixel(y, 1), pixel(x, 0)
        seen[match, tank, row, column, SELF] = seen[match, 1 - tank, row, column, ENEMY] = 255

    # Points across the hull, at most a pixel apart.
    dx, dy = (np.linspace(-half, half, int(2 * half * pixels) + 2) for half in HALF_HULL)
    match, tank = np.indices((len(state), 2))[..., None, None]
    x, y = np.moveaxis(state.position, -1, 0)[..., None, None]
    paint(match, tank, x + dx, y + dy[:, None])
    flying = match, tank, _ = np.nonzero(state.flying)
    paint(match, tank, *state.bullets[flying][:, :2].T)
    return seen
