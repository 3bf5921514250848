"""Games in front of a camera."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.base.arrays import Ints
from scrim.base.errors import UserError
from scrim.base.settings import chosen
from scrim.games.camera import Camera
from scrim.games.protocol import Matches, Player
from scrim.league.match import Venue
from scrim.rollouts.seating import Seating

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
        camera = venue.game.camera()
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


class Take:
    """A batch of games between two players. `sides` is the first one's in each."""

    def __init__(self, games: Matches, players: Sequence[Player[Any]], sides: Ints) -> None:
        self.games = games
        self.over = np.zeros(games.count, bool)
        self.score: Ints = np.zeros((games.count, 2), np.int64)  # by side
        self._players = dict(zip(("first", "second"), players, strict=True))
        self._seating = Seating(games)
        for game, side in enumerate(sides):
            self._seating.seat(game, ["first" if t == side else "second" for t in games.teams])

    def play(self, ticks: int) -> None:
        self._seating.play(self._players, ticks)
        verdict = self.games.judge()
        self.score = verdict.score
        for game in np.flatnonzero(verdict.over & ~self.over).tolist():
            self._seating.seat(game, ())
            self.over[game] = True
