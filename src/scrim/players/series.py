"""Full games or points between two players, all at once."""

from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.games.protocol import Matches, Player
from scrim.players.stepper import Stepper


class Series:
    """`sides` is the first player's in each game. Left out, it is blue, orange, blue and so on."""

    def __init__(
        self, games: Matches, first: Player[Any], second: Player[Any], sides: Ints | None = None
    ) -> None:
        self.games = games
        self.over = np.zeros(games.count, bool)
        self.points: Ints = np.zeros((games.count, 2), np.int64)  # blue's, then orange's
        self._players = {"first": first, "second": second}
        self._stepper = Stepper(games)
        self._sides = np.arange(games.count) % 2 if sides is None else sides
        self.firsts = games.teams == self._sides[:, None]  # (games, seats) of the first player
        for game, side in enumerate(self._sides):
            self._stepper.seat(game, ["first" if t == side else "second" for t in games.teams])

    @property
    def scores(self) -> Ints:
        """(games, 2): the first player's points, then the second's."""
        return np.where(self._sides[:, None], self.points[:, ::-1], self.points)

    def step(self, ticks: int | None = None) -> Ints:
        """Plays on, by default for one decision, and gives the games that have just finished."""
        self._stepper.play(self._players, ticks or min(p.tick_skip for p in self._players.values()))
        dones = self.games.check_done()
        self.points = dones.score
        finished = np.flatnonzero(dones.over & ~self.over)
        for game in finished.tolist():
            self._stepper.seat(game, ())
            self.over[game] = True
        return finished
