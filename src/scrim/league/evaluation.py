"""A worker's rated games, played a little at a time between segments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scrim.games.protocol import Game, Matches, PointsGame
from scrim.league.opponent_cache import OpponentCache
from scrim.league.plan import Fixture
from scrim.league.ratings import Result
from scrim.players.series import Series

GAMES = 4  # of a fixture at once: more would cost less each, and tell less each
# Where a game has points, a rated game is the points from these starts, each from both sides. That
# gives about as many goals as a full game, and takes an eighth of the steps, as all play at once.
STARTS = {"open": 2, "kickoff": 2}
URGENT_SHARE = 0.2  # of the time at least, until every mode has had a rated game
SETTLED_SHARE = 0.1  # of the usual time, for the occasional pair once all ratings are certain
MOST_RESULTS = 256  # in one upload; a learner refuses more from a volunteer
MOST_CREDIT = 1.0  # seconds, so that a pause is not made up for all at once


class Evaluation:
    def __init__(
        self,
        game: Game[Any],
        opponents: OpponentCache,
        clock: Callable[[], float],
        rng: np.random.Generator,
    ) -> None:
        self._game = game
        self._opponents = opponents
        self._clock = clock
        self._rng = rng
        self._playing: tuple[Fixture, Series] | None = None
        self._credit = 0.0
        self._counted_to = clock()

    def play(self, share: float, heartbeat: Callable[[], None]) -> list[Result]:
        """Plays for this share of the time since the last call. Gives the games that finished."""
        plan = self._opponents.plan
        share = max(share * (SETTLED_SHARE if plan.settled else 1), URGENT_SHARE * plan.urgent)
        started, results = self._clock(), list[Result]()
        earned = (started - self._counted_to) * share / (1 - share)
        self._credit = min(self._credit + earned, MOST_CREDIT)
        while self._clock() - started < self._credit and len(results) + GAMES <= MOST_RESULTS:
            self._playing = self._playing or self._begin()
            if not self._playing:
                break
            results += self._step(*self._playing)
            heartbeat()
        self._counted_to = self._clock()
        self._credit -= self._counted_to - started
        return results

    def _step(self, fixture: Fixture, series: Series) -> list[Result]:
        series.step()
        if not series.over.all():
            return []
        self._playing = None
        a, b = fixture.first, fixture.second
        return [
            Result(fixture.mode, (a.name, b.name), (a.greedy, b.greedy), (ours, theirs))
            for ours, theirs in series.scores.reshape(GAMES, -1, 2).sum(axis=1).tolist()
        ]

    def _begin(self) -> tuple[Fixture, Series] | None:
        if not (fixtures := self._opponents.plan.fixtures):
            return None
        fixture = fixtures[self._rng.integers(len(fixtures))]
        if not all(self._opponents.can_play(e.name) for e in (fixture.first, fixture.second)):
            return None
        games = self._games(fixture.mode)
        first, second = (
            self._opponents.player(*entry) for entry in (fixture.first, fixture.second)
        )
        return fixture, Series(games, first, second)

    def _games(self, mode: str) -> Matches:
        """The matches of each rated game are next to each other."""
        game, seed = self._game, int(self._rng.integers(2**63))
        if not isinstance(game, PointsGame):
            games: Matches = game.full_games(mode, GAMES, seed)
            return games
        starts = [
            game.point_starts(mode, name, GAMES * count, seed).reshape(GAMES, count, -1)
            for name, count in STARTS.items()
        ]
        return game.points(mode, np.vstack(list(np.hstack(starts))).repeat(2, axis=0), seed)
