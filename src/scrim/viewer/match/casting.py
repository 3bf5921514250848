"""Makes the occupants of a match's seats."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.players.loaded import Entrant
from scrim.players.match import Venue
from scrim.usercode.imports import require_not_installed
from scrim.viewer.match.mind import Mind
from scrim.viewer.match.occupant import Occupant
from scrim.viewer.match.person import Person
from scrim.viewer.match.sources import Source
from scrim.viewer.renderers.registry import web_renderer


class Casting:
    """`entrants` are those that the venue was chosen for."""

    def __init__(
        self, venue: Venue, entrants: Mapping[str, Entrant], seed: int, say: Callable[[str], None]
    ) -> None:
        self.venue = venue
        self.entrants = entrants
        self.say = say
        self._rng = np.random.default_rng(seed)
        self._told: set[str] = set()
        # Whoever has no rewards of its own is shown those of the policy whose game this is.
        self._host = next((entrant for entrant in entrants.values() if entrant.policy), None)

    def entrant(self, entrant: Entrant, source: Source, seats: Sequence[int]) -> Occupant:
        venue, policy = self.venue, entrant.policy
        player = entrant.player(venue.game, venue.temperature, int(self._rng.integers(2**63)))
        game = open_game(policy.game) if policy else venue.game
        coached = self._can_coach(entrant if policy else self._host)
        occupant = Occupant(source.name, np.array(seats), player, game, coached)
        if policy:
            occupant.mind, occupant.steps = Mind(policy.actor, source.critic(policy)), policy.steps
        return occupant

    def person(self, seats: Sequence[int]) -> Occupant:
        game = self.venue.game
        coached = self._can_coach(self._host)
        return Occupant("You", np.array(seats), Person(web_renderer(game)), game, coached)

    def _can_coach(self, entrant: Entrant | None) -> bool:
        """Loading a policy vets only the code that it plays with, and needs no other."""
        if not (entrant and entrant.policy):
            return True
        try:
            for reference in entrant.policy.game.code:
                require_not_installed(reference)
        except UserError as error:
            if entrant.spec not in self._told:
                self.say(f"The rewards of {entrant.spec} will not be shown. {error}")
            self._told.add(entrant.spec)
            return False
        return True
