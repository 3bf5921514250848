"""The running Elo of one mode, from training episodes. Matchmaking goes by it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrim.arrays import Floats
from scrim.league import elo


@dataclass(frozen=True)
class Episode:
    """A training episode in which a pool member played."""

    mode: str
    lineup: Sequence[str]
    score: tuple[int, int]


class TrainingElo:
    def __init__(self) -> None:
        self.index: dict[str, int] = {}  # learners and members alike
        self.points: Floats = np.zeros(0)

    def __getitem__(self, name: str) -> float:
        return float(self.points[self.index[name]])

    def add(self, name: str, parent: str | None = None) -> None:
        self.index[name] = len(self.points)
        start = self[parent] if parent and parent in self.index else elo.START
        self.points = np.append(self.points, start)

    def record(self, episode: Episode, teams: Sequence[int]) -> None:
        """A side's Elo is the mean over its seats, and each player gets one update."""
        stakes = defaultdict[int, float](float)
        for name, team in zip(episode.lineup, teams, strict=True):
            stakes[self.index[name]] += (1 - 2 * team) / teams.count(team)
        blue_lead = sum(self.points[player] * stake for player, stake in stakes.items())
        surprise = elo.outcome(*episode.score) - elo.win_chance(float(blue_lead))
        for player, stake in stakes.items():
            self.points[player] += elo.K_TRAINING * surprise * stake
