"""Measures a learner's frozen policy against the run's yardsticks, and finds its best one."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from scrim.arrays import Ints
from scrim.games.protocol import Game
from scrim.models.policy import Policy
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.series import Series
from scrim.players.share import Share
from scrim.storage.bundle import Bundle

# Keys that the best policy's file has beside a policy's.
SCORE, TERMS, LUCKY = "best_score", "best_terms", "best_lucky"


@dataclass(frozen=True)
class Measurement:
    steps: int
    shares: dict[tuple[str, str], Share]  # by yardstick and mode
    best: Bundle | None  # the best policy's file, where that has changed
    cpu_seconds: float
    seat_steps: int  # played, as a measure of the cost that is the same on every machine


@dataclass
class Yardsticks:
    game: Game[Any]
    players: Mapping[str, LoadedPlayer]
    modes: Sequence[str]
    points: int
    check_import: Callable[[str], None]
    heartbeat: Callable[[], None] = lambda: None

    def measure(self, policy: Bundle, best: Bundle | None, seed: Sequence[int]) -> Measurement:
        """A policy that beats the best one's score must do so again, on fresh points.

        The score that it then passed with is still a lucky one, and would set the bar too high. So
        the best policy plays once more when there is time, and that score stands.
        """
        started, rng = time.process_time(), np.random.default_rng(seed)
        self._seat_steps = 0
        shares, changed = self._play(policy, rng), None
        if best and best.metadata.get(TERMS) != self._terms:
            best = changed = self._scored(best, self._play(best, rng))
        if not best:
            changed = self._scored(policy, shares)
        elif _score(shares) >= best.metadata[SCORE] and (
            _score(fresh := self._play(policy, rng)) >= best.metadata[SCORE]
        ):
            changed = self._scored(policy, fresh, lucky=True)
        elif best.metadata[LUCKY]:
            changed = self._scored(best, self._play(best, rng))
        seconds = time.process_time() - started
        return Measurement(policy.metadata["steps"], shares, changed, seconds, self._seat_steps)

    @property
    def _terms(self) -> list[list[str]]:
        return [list(self.players), list(self.modes)]

    def _scored(self, policy: Bundle, shares: Mapping[Any, Share], lucky: bool = False) -> Bundle:
        marks = {SCORE: _score(shares), TERMS: self._terms, LUCKY: lucky}
        return Bundle(policy.metadata | marks, policy.arrays)

    def _play(self, policy: Bundle, rng: np.random.Generator) -> dict[tuple[str, str], Share]:
        player = LoadedPlayer("policy", Policy.from_bundle(policy, Path("best"), self.check_import))
        shares = {}
        for mode in self.modes:
            # Fewer points for larger teams, so that each mode costs about the same.
            points = 2 * self.points // len(self.game.teams(mode))
            config = MatchConfig.quickest(self.game, mode, points)
            for name, yardstick in self.players.items():
                seed = int(rng.integers(2**63))
                shares[name, mode] = config.play(player, yardstick, seed, watchers=[self]).share
        return shares

    def begin(self, series: Series) -> None:
        self.heartbeat()

    def after_step(self, series: Series, finished: Ints) -> None:
        self._seat_steps += int(np.count_nonzero(~series.over)) * len(series.games.teams)
        self.heartbeat()


def _score(shares: Mapping[Any, Share]) -> float:
    return fmean(share.or_even for share in shares.values())
