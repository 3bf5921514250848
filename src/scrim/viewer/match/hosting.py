"""Puts a match on a page, until the user stops it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from scrim.games.registry import open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.training.controls import Controls, listening
from scrim.viewer.match.broadcast import MatchServer
from scrim.viewer.match.casting import Casting
from scrim.viewer.match.following import PolicyReloader
from scrim.viewer.match.lineup import Lineup
from scrim.viewer.match.live import LiveMatch
from scrim.viewer.match.occupant import SeatedPlayer
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.server import LOOPBACK, Server

USUAL_PORT = 8640


@dataclass
class Showing:
    """How a match is played and served."""

    log: Callable[[str], None]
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

    def set_up(self, lineup: Lineup) -> tuple[LiveMatch, PolicyReloader]:
        players = {spec: resolve_player(spec) for spec in lineup.specs}
        match_config = self.match_config(players, self.mode or lineup.mode)
        return self.seat(
            Casting(match_config, players, self.seed, self.log), *lineup.seats(match_config)
        )

    def seat(
        self,
        casting: Casting,
        seats: Mapping[str, list[int]],
        person: list[int],
        *others: SeatedPlayer,
    ) -> tuple[LiveMatch, PolicyReloader]:
        follower = PolicyReloader(casting, seats)
        occupants = [*others, *follower.occupants.values()]
        occupants += [casting.person(person)] if person else []
        live = LiveMatch(casting.match_config, self.seed, occupants)
        follower.substitute = live.substitute
        return live, follower

    def match_config(self, players: Mapping[str, LoadedPlayer], mode: str | None) -> MatchConfig:
        _refuse_undrawable(players)
        return MatchConfig.choose(list(players.values()), mode, 1, self.engine, self.temperature)

    def serve(
        self,
        live: LiveMatch,
        follower: PolicyReloader,
        controls: Controls,
        over: Callable[[], bool] = lambda: False,
    ) -> None:
        """Until the user quits, or the match is `over`. The next one takes the same port."""

        def stop() -> bool:
            controls.poll()
            return controls.quit or over()

        live.mirror = live.stage.rlviser() if self.rlviser else None
        broadcast = MatchServer(live)
        with Server(broadcast.site, self.host, self.port, USUAL_PORT) as server, follower:
            server.announce(self.browser)
            self.log("Ctrl-C stops it.")
            self.port, self.browser = server.port, False
            broadcast.run(stop)


def _refuse_undrawable(players: Mapping[str, LoadedPlayer]) -> None:
    """First of all, as no other complaint about such a game would lead anywhere."""
    for loaded in players.values():
        if loaded.policy:
            web_renderer(open_game(loaded.policy.game))
