"""Elo ratings, and the running Elo from training episodes that matchmaking goes by."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from scrim.arrays import Floats

Lead = TypeVar("Lead", float, Floats)

START = 1000.0
K_TRAINING = 16.0
K_TOURNAMENT = 32.0


def win_chance(lead: Lead) -> Lead:
    """The expected score of a player that is `lead` points ahead."""
    return 1 / (1 + 10 ** (-lead / 400))


def outcome(ours: int, theirs: int) -> float:
    """1 for a win, 0 for a loss and a half for a draw."""
    return 0.5 if ours == theirs else float(ours > theirs)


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
        start = self[parent] if parent and parent in self.index else START
        self.points = np.append(self.points, start)

    def record(self, episode: Episode, teams: Sequence[int]) -> None:
        """A side's Elo is the mean over its seats, and each player gets one update."""
        stakes = defaultdict[int, float](float)
        for name, team in zip(episode.lineup, teams, strict=True):
            stakes[self.index[name]] += (1 - 2 * team) / teams.count(team)
        blue_lead = sum(self.points[player] * stake for player, stake in stakes.items())
        surprise = outcome(*episode.score) - win_chance(float(blue_lead))
        for player, stake in stakes.items():
            self.points[player] += K_TRAINING * surprise * stake
