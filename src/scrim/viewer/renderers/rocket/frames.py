"""Rocket League for `scrim record`."""

from collections.abc import Sequence

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.protocol import Game
from scrim.games.rocket import field
from scrim.games.rocket.clock import clock_face
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.state import GAME_SECONDS
from scrim.viewer.renderers.frames import Shape
from scrim.viewer.renderers.rocket import drawing

CAR_FIELDS = (
    *("position", "velocity", "spin", "forward", "up"),
    *("boost", "on_ground", "demolished", "controls"),
)
CELL = 256  # uu to a pixel of a view
VIEW = (32, 48)  # rows across the field, and columns along it


class RocketFrameRenderer:
    sides = ("blue", "orange")
    height = drawing.HEIGHT

    def __init__(self, game: Game[RocketMatches]) -> None:
        self.longest_ticks = round(GAME_SECONDS * game.ticks_per_second)
        self._game = game

    def full_games(self, mode: str, count: int, seed: int) -> RocketMatches:
        return self._game.full_games(mode, count, seed)

    def arrays(self, matches: RocketMatches) -> dict[str, Array]:
        state = matches.state
        return (
            {f"ball_{name}": getattr(state.ball, name) for name in ("position", "velocity", "spin")}
            | {f"car_{name}": getattr(state.cars, name) for name in CAR_FIELDS}
            | {"pads": state.pads, "seconds_left": state.seconds_left}
        )

    def backdrop(self) -> Sequence[Shape]:
        return list(drawing.stadium())

    def shapes(self, matches: RocketMatches) -> Sequence[Shape]:
        return list(drawing.play(matches.state))

    def clock(self, matches: RocketMatches) -> str:
        return clock_face(matches.state)

    def views(self, matches: RocketMatches, seats: Ints) -> Array:
        """From above, blue's goal on the left. The ball is green, and brighter the higher it is."""
        state, each = matches.state, np.arange(matches.count)
        images = np.zeros((matches.count, *VIEW, 3), np.uint8)
        lift = np.clip(state.ball.position[:, 2] / field.CEILING_Z, 0, 1)
        images[each, *_cells(state.ball.position), 1] = 128 + 127 * lift
        channels = np.where(state.teams == state.teams[seats, None], 0, 2)
        match, car = np.nonzero(~state.cars.demolished)
        images[match, *_cells(state.cars.position[match, car]), channels[match, car]] = 255
        return images


def _cells(positions: Floats) -> tuple[Array, Array]:
    cells = np.floor(positions[:, :2] / CELL + np.array(VIEW) / 2)
    rows, columns = np.clip(cells, 0, np.array(VIEW) - 1).astype(np.int64).T
    return rows, columns
