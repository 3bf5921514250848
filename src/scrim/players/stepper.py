"""Who sits where in a batch of matches."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.protocol import Matches, Player


def decide(player: Player[Any], matches: Matches, seats: Ints) -> None:
    """Has a player act in these flat seats. It first hears which of their matches just began."""
    if reset := getattr(player, "reset", None):
        begun = np.zeros(matches.count, bool)
        begun[seats // len(matches.teams)] = True
        begun &= matches.age == 0
        if begun.any():
            reset(matches, begun)
    player.act(matches, seats)


class Stepper:
    def __init__(self, matches: Matches) -> None:
        self.matches = matches
        self.lineups: list[Sequence[str]] = [()] * matches.count
        self.seats: dict[str, Flags] = {}  # name: (count, seats), for each player that has one

    def seat(self, match: int, lineup: Sequence[str]) -> None:
        """Gives a match a new lineup: a name for each seat, or none at all."""
        before, self.lineups[match] = self.lineups[match], lineup
        if lineup == before:
            return
        for name in dict.fromkeys([*before, *lineup]):
            if name not in self.seats:
                self.seats[name] = np.zeros((self.matches.count, len(self.matches.teams)), bool)
            self.seats[name][match] = [sitter == name for sitter in lineup] or False
            if not self.seats[name].any():
                del self.seats[name]

    def play(
        self,
        players: Mapping[str, Player[Any]],
        ticks: int,
        pending: Iterable[Callable[[], None]] = (),
    ) -> None:
        """Plays on for `ticks`, each of `players` deciding on its own clock.

        `pending` are decisions that were asked for before. They are waited for last of all.
        """
        seated = [
            (player, self.seats[name]) for name, player in players.items() if name in self.seats
        ]
        steering = [(player, seats) for player, seats in seated if hasattr(player, "steer")]
        stride = math.gcd(ticks, *(player.tick_skip for player, _ in seated))
        for _ in range(ticks // stride):
            age = self.matches.age[:, None]
            for player, seats in seated:
                due = np.flatnonzero(seats & (age % player.tick_skip == 0))
                if len(due):
                    decide(player, self.matches, due)
            for finish in pending:
                finish()
            pending = ()
            self._step(stride, steering)

    def _step(self, ticks: int, steering: Sequence[tuple[Any, Flags]]) -> None:
        """Tick by tick for as long as somebody steers."""
        while ticks:
            steering = [(own, seats) for own, seats in steering if own.steer(self.matches, seats)]
            self.matches.step(part := 1 if steering else ticks)
            ticks -= part
