"""Full games or points between two players, all at once."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.games.protocol import Matches, Player
from scrim.players.stepper import Stepper


def lineup(names: Sequence[str], size: int) -> list[str]:
    """Who fills a team. With team-mates, the first has one seat, and they take the rest in turn."""
    return [names[0], *islice(cycle(names[1:] or names), max(size - 1, 0))][:size]


class Series:
    """`sides` is the first player's in each game. Left out, it is blue, orange, blue and so on.

    `mates` are the first player's team-mates and the second's. `played` counts the games of the
    batches before this one.
    """

    def __init__(
        self,
        games: Matches,
        first: Player[Any],
        second: Player[Any],
        sides: Ints | None = None,
        mates: Sequence[Sequence[Player[Any]]] = ((), ()),
        played: int = 0,
    ) -> None:
        self.games = games
        self.over = np.zeros(games.count, bool)
        self.points: Ints = np.zeros((games.count, 2), np.int64)  # blue's, then orange's
        teams = [
            {f"{name} {n}": player for n, player in enumerate([leader, *own])}
            for name, leader, own in zip(("first", "second"), (first, second), mates, strict=True)
        ]
        self._players = teams[0] | teams[1]
        self._stepper = Stepper(games)
        self._sides = np.arange(games.count) % 2 if sides is None else sides
        self.firsts = games.teams == self._sides[:, None]  # (games, seats) of the first's team
        for game, firsts in enumerate(self.firsts):
            names = np.empty(len(firsts), object)
            for team, seats in zip(teams, (firsts, ~firsts), strict=True):
                # A seat may have a role in the starts, so all move on after each pair of games.
                names[seats] = np.roll(lineup(list(team), seats.sum()), (played + game) // 2)
            self._stepper.seat(game, names.tolist())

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
