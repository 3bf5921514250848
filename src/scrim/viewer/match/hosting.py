"""Puts a match on a page, until the user stops it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from scrim.games.registry import open_game
from scrim.players.loaded import Entrant
from scrim.players.match import Venue
from scrim.players.resolve import find_entrant
from scrim.training.controls import Controls, listening
from scrim.viewer.match.broadcast import Broadcast
from scrim.viewer.match.casting import Casting
from scrim.viewer.match.following import Follower
from scrim.viewer.match.lineup import Lineup
from scrim.viewer.match.live import LiveMatch
from scrim.viewer.match.occupant import Occupant
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.server import LOOPBACK, Server

USUAL_PORT = 8640


@dataclass
class Showing:
    """How a match is played and served."""

    say: Callable[[str], None]
    mode: str | None = None
    engine: str = "auto"
    temperature: float = 0.0
    seed: int = 0
    rlviser: bool = False
    host: str = LOOPBACK
    port: int | None = None
    browser: bool = True

    def show(self, lineup: Lineup) -> None:
        live, follower = self.set_up(lineup)
        with listening() as controls:
            self.serve(live, follower, controls)

    def set_up(self, lineup: Lineup) -> tuple[LiveMatch, Follower]:
        entrants = {spec: find_entrant(spec) for spec in lineup.specs}
        venue = self.venue(entrants, self.mode or lineup.mode)
        return self.seat(Casting(venue, entrants, self.seed, self.say), *lineup.seats(venue))

    def seat(
        self, casting: Casting, seats: Mapping[str, list[int]], person: list[int], *others: Occupant
    ) -> tuple[LiveMatch, Follower]:
        follower = Follower(casting, seats)
        occupants = [*others, *follower.occupants.values()]
        occupants += [casting.person(person)] if person else []
        live = LiveMatch(casting.venue, self.seed, occupants)
        follower.substitute = live.substitute
        return live, follower

    def venue(self, entrants: Mapping[str, Entrant], mode: str | None) -> Venue:
        _refuse_undrawable(entrants)
        return Venue.choose(list(entrants.values()), mode, 1, self.engine, self.temperature)

    def serve(
        self,
        live: LiveMatch,
        follower: Follower,
        controls: Controls,
        over: Callable[[], bool] = lambda: False,
    ) -> None:
        """Until the user quits, or the match is `over`. The next one takes the same port."""

        def stop() -> bool:
            controls.poll()
            return controls.quit or over()

        live.mirror = live.stage.rlviser() if self.rlviser else None
        broadcast = Broadcast(live)
        with Server(broadcast.site, self.host, self.port, USUAL_PORT) as server, follower:
            server.announce(self.browser)
            self.say("Ctrl-C stops it.")
            self.port, self.browser = server.port, False
            broadcast.run(stop)


def _refuse_undrawable(entrants: Mapping[str, Entrant]) -> None:
    """First of all, as no other complaint about such a game would lead anywhere."""
    for entrant in entrants.values():
        if entrant.policy:
            web_renderer(open_game(entrant.policy.game))
