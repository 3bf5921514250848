"""Seats the players that the user has named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from scrim.base.errors import UserError
from scrim.games.catalogue import open_game
from scrim.league.entrants import Entrant
from scrim.league.match import Venue
from scrim.viewer.match.live import SIDES
from scrim.viewer.match.mind import Mind
from scrim.viewer.match.occupant import Occupant
from scrim.viewer.match.person import Person
from scrim.viewer.match.sources import Source


@dataclass(frozen=True)
class Lineup:
    """The players of each side, who take its seats in turn."""

    sides: tuple[Sequence[str], Sequence[str]]
    person: int | None = None  # the side whose first seat a person takes

    @classmethod
    def around(cls, person: int, mates: Sequence[str], rivals: Sequence[str]) -> "Lineup":
        return cls((rivals, mates) if person else (mates, rivals), person)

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

    def seats(self, venue: Venue) -> dict[str | None, list[int]]:
        """The seats of each player, and under None, the person's."""
        teams, seats = venue.game.teams(venue.mode), dict[str | None, list[int]]()
        for side, named in enumerate(self.sides):
            free = np.flatnonzero(teams == side).tolist()
            if side == self.person:
                seats[None] = [free.pop(0)]
            if len(named) > len(free):
                raise UserError(
                    f"{SIDES[side]} has no seat left for {named[len(free)]} in {venue.mode}. "
                    "Choose a larger --mode."
                )
            for seat, spec in zip(free, cycle(named or self.sides[1 - side])):
                seats.setdefault(spec, []).append(seat)
        return seats


def occupy(
    seats: Mapping[str | None, list[int]], entrants: Mapping[str, Entrant], venue: Venue, seed: int
) -> list[Occupant]:
    """The person, if there is one, and those of `entrants` that have seats."""
    seeds = np.random.default_rng(seed).integers(2**63, size=len(entrants)).tolist()
    occupants = [
        seat_entrant(entrant, seats[spec], venue, own_seed)
        for (spec, entrant), own_seed in zip(entrants.items(), seeds, strict=True)
    ]
    if None in seats:
        person = Person(venue.game.stage())
        occupants.append(Occupant("You", np.array(seats[None]), person, venue.game))
    return occupants


def seat_entrant(entrant: Entrant, seats: Sequence[int], venue: Venue, seed: int) -> Occupant:
    source, player = Source.of(entrant), entrant.player(venue.game, venue.temperature, seed)
    if not (policy := entrant.policy):
        return Occupant(source.name, np.array(seats), player, venue.game)
    mind = Mind(policy.actor, source.critic(policy))
    return Occupant(
        source.name, np.array(seats), player, open_game(policy.game), mind, policy.steps
    )
