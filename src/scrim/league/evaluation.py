"""A worker's rated games, played a little at a time between segments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scrim.games.protocol import Game
from scrim.league.opponent_cache import OpponentCache
from scrim.league.plan import Fixture
from scrim.league.ratings import Result
from scrim.players.series import Series

GAMES = 4  # of a fixture at once: more would cost less each, and tell less each
SETTLED_SHARE = 0.1  # of the usual time, for the occasional pair once all ratings are certain
MOST_RESULTS = 256  # in one report; a learner refuses more from a volunteer
MOST_CREDIT = 1.0  # seconds, so that a pause is not made up for all at once


class Evaluation:
    def __init__(
        self,
        game: Game[Any],
        opponents: OpponentCache,
        share: float,
        clock: Callable[[], float],
        rng: np.random.Generator,
    ) -> None:
        self._game = game
        self._opponents = opponents
        self._share = share
        self._clock = clock
        self._rng = rng
        self._playing: tuple[Fixture, Series] | None = None
        self._credit = 0.0
        self._counted_to = clock()

    def play(self, heartbeat: Callable[[], None]) -> list[Result]:
        """Plays for its share of the time since the last call. Gives the games that finished."""
        share = self._share * (SETTLED_SHARE if self._opponents.plan.settled else 1)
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
        finished = series.step()
        if series.over.all():
            self._playing = None
        a, b = fixture.first, fixture.second
        return [
            Result(fixture.mode, (a.name, b.name), (a.greedy, b.greedy), (ours, theirs))
            for ours, theirs in series.scores[finished].tolist()
        ]

    def _begin(self) -> tuple[Fixture, Series] | None:
        if not (fixtures := self._opponents.plan.fixtures):
            return None
        fixture = fixtures[self._rng.integers(len(fixtures))]
        if not all(self._opponents.can_play(e.name) for e in (fixture.first, fixture.second)):
            return None
        games = self._game.full_games(fixture.mode, GAMES, int(self._rng.integers(2**63)))
        first, second = (
            self._opponents.player(*entry) for entry in (fixture.first, fixture.second)
        )
        return fixture, Series(games, first, second)
