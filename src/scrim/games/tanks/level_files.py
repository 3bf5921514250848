"""Reads a level: one that ships with Scrim, or a user's own JSON."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Flags
from scrim.errors import UserError
from scrim.games.tanks.level import Level
from scrim.games.tanks.rules import SPAWN_JITTER, SPAWN_X
from scrim.settings import whole_number
from scrim.storage.files import read_text
from scrim.usercode.data import find_file

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("levels").glob("*.json"))}
MAX_BYTES = 4 << 20
FARTHEST = 64  # units from the centre; well short of the -100 that marks a missing bullet
# A string is matched so that it is skipped. The comma is caught where it ends a list or a table.
TRAILING_COMMA = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(,)(?=\s*+[\]}])')


def is_inline(level: str) -> bool:
    """Whether the setting is the JSON itself, as it is in a policy file."""
    return level.startswith("{") and level.endswith("}")


def level_text(level: str) -> str:
    if is_inline(level):
        return level
    return read_text(BUILT_IN.get(level) or find_file(level), MAX_BYTES)


def parse_level(text: str, where: str) -> Level:
    try:
        return _parse(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{where}, line {error.lineno}: this is not JSON: {error.msg}.") from error
    except RecursionError as error:
        raise UserError(f"{where} is not a level: it nests too deep.") from error
    except ValueError as error:
        raise UserError(f"{where} is not a level: {error}.") from error


@lru_cache(maxsize=8)
def _parse(text: str) -> Level:
    text = TRAILING_COMMA.sub(lambda found: " " if found[1] else found[0], text)
    table = json.loads(text, object_pairs_hook=_tidy)
    corner, walls = _layer(table, "Walls")
    floor_corner, tiles = _layer(table, "Floor")
    world = np.zeros((2 * FARTHEST, 2 * FARTHEST), bool)
    world[_window(floor_corner, tiles)] = tiles
    level = Level(corner, walls, world[_window(corner, walls)])
    for x, cells in zip((-SPAWN_X, SPAWN_X), level.ground.spawns, strict=True):
        if not len(cells):
            dx, dy = SPAWN_JITTER
            raise ValueError(
                f"it has no room to spawn. A tank starts at an x from {x - dx:g} to {x + dx:g} and "
                f"a y from {-dy:g} to {dy:g}, inside Walls.dims and clear of walls"
            )
    return level


def _layer(level: Any, name: str) -> tuple[tuple[int, int], Flags]:
    """The lower left tile's x and y, and the (rows, columns) that have a tile."""
    layer = _entry(level, name)
    _entry(layer, name, "tileID")
    xs, ys = (_span(_entry(layer, name, "dims"), name, axis) for axis in "XY")
    tiles = np.zeros((len(ys), len(xs)), bool)
    for x in xs:
        if str(x) not in layer:
            raise ValueError(f'{name} has no column "{x}". Write one with no tiles as "{x}": []')
        if not isinstance(column := layer[str(x)], list):
            raise ValueError(f'{name}, column "{x}": expected a list of y, such as [-6, 5]')
        for y in (_whole(value, f'{name}, column "{x}"') for value in column):
            if y not in ys:
                raise ValueError(f"{name} has a tile at ({x}, {y:.9g}), outside its dims")
            tiles[y - ys[0], x - xs[0]] = True
    for key, column in layer.items():
        if re.fullmatch(r"-?\d+", key) and int(key) not in xs and column:
            raise ValueError(f'{name} has a column "{key:.20}", outside its dims')
    return (xs[0], ys[0]), tiles


def _span(dims: Any, layer: str, axis: str) -> range:
    low, high = (
        _whole(_entry(dims, layer, "dims", key), f"{layer}.dims.{key}")
        for key in (f"min{axis}", f"max{axis}")
    )
    if not -FARTHEST <= low <= high < FARTHEST:
        raise ValueError(
            f"{layer}.dims has min{axis} {low:.9g} and max{axis} {high:.9g}. Both must be from "
            f"{-FARTHEST} to {FARTHEST - 1}, in that order, for a size of at most {2 * FARTHEST}"
        )
    return range(low, high + 1)


def _window(corner: tuple[int, int], tiles: Flags) -> tuple[slice, slice]:
    x, y = (FARTHEST + at for at in corner)
    return slice(y, y + tiles.shape[0]), slice(x, x + tiles.shape[1])


def _entry(table: Any, *path: str) -> Any:
    if not isinstance(table, dict):
        raise ValueError(f"{'.'.join(path[:-1]) or 'it'} must be a table in braces")
    if path[-1].lower() not in table:
        raise ValueError(f"the key {'.'.join(path)} is missing")
    return table[path[-1].lower()]


def _whole(value: object, where: str) -> int:
    try:
        return whole_number(value)
    except ValueError:
        raise ValueError(f"{where}: expected a whole number, not {value!r:.40}") from None


def _tidy(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in table:
            raise ValueError(f"the key {key!r:.40} is given twice")
        table[name] = value
    return table
