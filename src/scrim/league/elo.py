"""Elo ratings."""

from typing import TypeVar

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
