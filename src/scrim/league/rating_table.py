"""The ratings of one mode: TrueSkill-style and Elo, from the same games."""

from typing import NamedTuple

import numpy as np
from openskill.models import ThurstoneMostellerFull

from scrim.arrays import Array, Floats, Ints
from scrim.league import elo

FULL_SIGMA = 25 / 3
SIGMA_FLOOR = 1.0
BETA = 25 / 6  # a lead of this much wins about 76% of games
DRAW_MARGIN = 0.74  # TrueSkill's, for draws in a tenth of even games
# With two sides and gamma held at 1, this is TrueSkill's update. Frozen players do not drift.
MODEL = ThurstoneMostellerFull(beta=BETA, tau=0.0, epsilon=DRAW_MARGIN, gamma=lambda *_: 1.0)
COLUMNS = ("mu", "sigma", "elo", "games")
INHERITED = [0, 2]  # mu and elo


class Entry(NamedTuple):
    """A player, and its way of choosing actions."""

    name: str
    greedy: bool = False


class RatingTable:
    """The first entry is held at 0. One that has yet to play stands where its parent does."""

    def __init__(self, k: float = elo.K_TRAINING) -> None:
        self.entries: list[Entry] = []
        self.index: dict[Entry, int] = {}
        self._k = k
        self._table = np.zeros((len(COLUMNS), 16))
        self._heirs: dict[int, int] = {}  # each entry that has yet to play, and its parent
        self._stale = False  # whether those lag behind their parents

    @property
    def mu(self) -> Floats:
        return self._settled()[0, : len(self.entries)]

    @property
    def sigma(self) -> Floats:
        return self._table[1, : len(self.entries)]

    @property
    def elo(self) -> Floats:
        return self._settled()[2, : len(self.entries)]

    @property
    def games(self) -> Ints:
        return self._table[3, : len(self.entries)].astype(np.int64)

    def add(self, entry: Entry, parent: Entry | None = None) -> None:
        new = self.index[entry] = len(self.entries)
        self.entries.append(entry)
        if new == self._table.shape[1]:
            self._table = np.concatenate([self._table, np.zeros_like(self._table)], axis=1)
        self._table[:, new] = 0, FULL_SIGMA if new else SIGMA_FLOOR, elo.START, 0
        if parent is not None:
            self._heirs[new] = self.index[parent]
            self._table[INHERITED, new] = self._table[INHERITED, self.index[parent]]

    def rate(self, a: Entry, b: Entry, score: tuple[int, int]) -> None:
        """One game. Each side gets one update, however many seats it had."""
        pair = self.index[a], self.index[b]
        for side in pair:
            ancestor = side
            while self._stale and ancestor in self._heirs:
                ancestor = self._heirs[ancestor]
            if ancestor != side:
                self._table[INHERITED, side] = self._table[INHERITED, ancestor]
        mu, sigma, points, games = self._table
        before = [[MODEL.rating(float(mu[side]), float(sigma[side]))] for side in pair]
        result = elo.outcome(*score)
        after = MODEL.rate(before, ranks=[1 - result, result])
        gain = self._k * (result - elo.win_chance(points[pair[0]] - points[pair[1]]))
        for side, (rating,), change in zip(pair, after, (gain, -gain), strict=True):
            if side != 0:
                mu[side], sigma[side] = rating.mu, max(rating.sigma, SIGMA_FLOOR)
                points[side] += change
            games[side] += 1
            self._heirs.pop(side, None)
        self._stale = True

    def row(self, entry: Entry) -> dict[str, float]:
        mu, sigma, points, games = self._settled()[:, self.index[entry]].tolist()
        metrics = {"rating": mu, "uncertainty": sigma, "elo": points}
        return {name: round(value, 2) for name, value in metrics.items()} | {"games": int(games)}

    def array(self) -> Array:
        return self._settled()[:, : len(self.entries)].copy()

    def restore(self, array: Array) -> None:
        """Takes up an `array` from when there may have been fewer entries."""
        self._table[:, : array.shape[1]] = array
        for entry in np.flatnonzero(self.games).tolist():
            self._heirs.pop(entry, None)
        self._stale = True

    def _settled(self) -> Floats:
        """Ratings are handed down only when read, so that replaying results takes linear time."""
        if self._stale:
            mu, _, points, _ = self._table
            for heir, parent in self._heirs.items():  # a parent always comes first
                mu[heir], points[heir] = mu[parent], points[parent]
            self._stale = False
        return self._table
