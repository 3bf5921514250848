"""Which seats go to the players that the user has named."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from scrim.errors import UserError
from scrim.players.match import MatchConfig
from scrim.viewer.live.match import SIDES


@dataclass(frozen=True)
class Lineup:
    """The players of each side, who take its seats in turn."""

    sides: tuple[Sequence[str], Sequence[str]]
    person: int | None = None  # the side whose first seat a person takes

    @classmethod
    def around(cls, person: int, mates: Sequence[str], opponents: Sequence[str]) -> "Lineup":
        return cls((opponents, mates) if person else (mates, opponents), person)

    @property
    def specs(self) -> list[str]:
        """A person's opponents come first, as the first policy decides the game."""
        first = int(self.person == 0)
        return list(dict.fromkeys([*self.sides[first], *self.sides[1 - first]]))

    @property
    def mode(self) -> str | None:
        """The even mode that has room for everyone, if a duel has not."""
        size = max(len(own) + (side == self.person) for side, own in enumerate(self.sides))
        return f"{size}v{size}" if size > 1 else None

    def seats(self, config: MatchConfig) -> tuple[dict[str, list[int]], list[int]]:
        """The seats of each player, and the person's."""
        teams, seats, own = config.game.teams(config.mode), dict[str, list[int]](), []
        for side, named in enumerate(self.sides):
            free = np.flatnonzero(teams == side).tolist()
            if side == self.person:
                own.append(free.pop(0))
            if len(named) > len(free):
                raise UserError(
                    f"{SIDES[side]} has no seat left for {named[len(free)]} "
                    f"in {config.mode}. "
                    "Choose a larger --mode."
                )
            for seat, spec in zip(free, cycle(named or self.sides[1 - side])):
                seats.setdefault(spec, []).append(seat)
        return seats, own
