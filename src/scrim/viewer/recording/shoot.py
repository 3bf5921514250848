"""Games in front of a camera."""

import math
from dataclasses import dataclass
from typing import Any

from scrim.errors import UserError
from scrim.players.match import Venue
from scrim.settings import chosen
from scrim.viewer.renderers.frames import Camera
from scrim.viewer.renderers.registry import frame_renderer

MAX_SECONDS = 3600


@dataclass(frozen=True)
class Shoot:
    """What the user chose, checked."""

    venue: Venue
    camera: Camera[Any]
    side: int | None  # the first player's
    ticks: int | None  # after which a game is cut short
    seed: int

    @classmethod
    def of(cls, venue: Venue, side: str | None, seconds: float | None, seed: int) -> "Shoot":
        camera = frame_renderer(venue.game)
        if seconds is not None and not 0 < seconds <= MAX_SECONDS:
            raise UserError(f"--seconds must be above 0 and at most {MAX_SECONDS}, not {seconds}.")
        team = None if side is None else camera.sides.index(chosen("--side", side, camera.sides))
        ticks = None if seconds is None else max(round(seconds * venue.game.ticks_per_second), 1)
        return cls(venue, camera, team, ticks, seed)

    @property
    def longest_ticks(self) -> int:
        return self.ticks or self.camera.longest_ticks

    @property
    def seconds(self) -> int:
        return math.ceil(self.longest_ticks / self.venue.game.ticks_per_second)
