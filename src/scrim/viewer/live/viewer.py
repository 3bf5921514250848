"""Puts a match on a page, until the user stops it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from scrim.callbacks.controls import Controls, listening
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.viewer.live.episode_match import EpisodeMatch
from scrim.viewer.live.episodes import EpisodeSampler
from scrim.viewer.live.lineup import Lineup
from scrim.viewer.live.loader import PlayerLoader
from scrim.viewer.live.match import LiveMatch
from scrim.viewer.live.replay_match import ReplayMatch
from scrim.viewer.live.scenarios import Subject
from scrim.viewer.live.seated import SeatedPlayer
from scrim.viewer.live.server import MatchServer
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.rocket.replayed_game import ReplayedGame, read_match
from scrim.viewer.server import LOOPBACK, WebServer

USUAL_PORT = 8640


@dataclass
class Viewer:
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
        live, loader = self.set_up(lineup)
        with listening() as controls:
            self.serve(live, loader, controls)

    def show_episodes(self, subject: Subject) -> None:
        live = self.set_up_episodes(subject)
        with listening() as controls:
            self.serve(live, nullcontext(), controls)

    def show_replay(self, path: Path, spec: str | None) -> None:
        live = self.set_up_replay(path, spec)
        with listening() as controls:
            self.serve(live, nullcontext(), controls)

    def set_up_replay(self, path: Path, spec: str | None) -> ReplayMatch:
        """With a player, the page also shows what that one would do."""
        loaded = {spec: resolve_player(spec).in_built_in_game()} if spec else {}
        replay, game, bot = read_match(path), open_game(DEFAULT_GAME), None
        if spec:
            config, seats = self.match_config(loaded, replay.mode), list(range(len(replay.names)))
            bot = PlayerLoader(config, loaded, {spec: seats}, self.seed, self.log).players[spec]
            game, bot.rewards = config.game, None  # a replay does not list every touch
        return ReplayMatch(game, replay.mode, ReplayedGame(game, replay), replay.names, bot)

    def set_up_episodes(self, subject: Subject) -> EpisodeMatch:
        options = self.engine, self.temperature, self.seed, self.log
        return EpisodeMatch(EpisodeSampler(subject, self.mode, *options), subject.driven)

    def set_up(self, lineup: Lineup) -> tuple[LiveMatch, PlayerLoader]:
        loaded = {
            spec: resolve_player(spec, typed=True).in_built_in_game() for spec in lineup.specs
        }
        match_config = self.match_config(loaded, self.mode or lineup.mode)
        return self.seat(match_config, loaded, *lineup.seats(match_config))

    def seat(
        self,
        match_config: MatchConfig,
        loaded: Mapping[str, LoadedPlayer],
        seats: Mapping[str, list[int]],
        person: list[int],
        *others: SeatedPlayer,
    ) -> tuple[LiveMatch, PlayerLoader]:
        loader = PlayerLoader(match_config, loaded, seats, self.seed, self.log)
        players = [*others, *loader.players.values(), *([loader.person(person)] if person else [])]
        game, mode = match_config.game, match_config.mode
        live = LiveMatch(game, mode, web_renderer(game).open(mode, self.seed), players)
        loader.substitute = live.substitute
        return live, loader

    def match_config(self, players: Mapping[str, LoadedPlayer], mode: str | None) -> MatchConfig:
        for loaded in players.values():
            if loaded.policy:  # a game that cannot be drawn is refused before any other mistake
                web_renderer(open_game(loaded.policy.game))
        return MatchConfig.choose(list(players.values()), mode, 1, self.engine, self.temperature)

    def serve(
        self,
        live: LiveMatch,
        loader: AbstractContextManager[object],
        controls: Controls,
        over: Callable[[], bool] = lambda: False,
    ) -> None:
        """Until the user quits, or the match is `over`. The next one takes the same port."""

        def stop() -> bool:
            controls.poll()
            return controls.quit or over()

        live.rlviser = live.renderer.rlviser() if self.rlviser else None
        match_server = MatchServer(live)
        with WebServer(match_server.site, self.host, self.port, USUAL_PORT) as server, loader:
            server.announce(self.browser)
            self.log("Ctrl-C stops it.")
            self.port, self.browser = server.port, False
            match_server.run(stop)
