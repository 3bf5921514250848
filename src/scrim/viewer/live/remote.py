"""`scrim play --redis`: a person's match as one of a run's workers."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrim.callbacks.controls import Controls, listening
from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.models.policy import Policy
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.rollouts.collector import segment_lengths
from scrim.runs.volunteer import quits, wait_for_a_manifest
from scrim.storage.folders import RunFolder
from scrim.usercode.data import use_copies
from scrim.viewer.live.learner import SeatedLearner
from scrim.viewer.live.lineup import Lineup
from scrim.viewer.live.loader import PlayerLoader
from scrim.viewer.live.match import SIDES, LiveMatch
from scrim.viewer.live.viewer import Viewer
from scrim.workers.following import SettingsFollower
from scrim.workers.redis.address import Server
from scrim.workers.redis.client import RedisClient
from scrim.workers.redis.manifest import LocalConfig
from scrim.workers.worker import behaviour_policies


@dataclass(frozen=True)
class RemotePlay:
    viewer: Viewer
    server: Server
    name: str
    local: LocalConfig | None
    side: int | None  # the person's
    mates: Sequence[str]
    opponents: Sequence[str]

    def join(self) -> None:
        """Plays for whichever learner is on the server, until the user quits."""
        log = self.viewer.log
        with listening() as controls, contextlib.ExitStack() as stack:
            stack.callback(use_copies, None)
            while manifest := wait_for_a_manifest(self.server, controls, log):
                config = manifest.accept(self.local)
                with contextlib.closing(
                    RedisClient(self.server, self.name, manifest, 1, log)
                ) as client:
                    self._play(config, client, controls)

    def set_up(self, config: Config, client: RedisClient) -> tuple[LiveMatch, PlayerLoader]:
        """Once the client has downloaded weights."""
        learner, lineup = self._lineup(config)
        own, behaviours = config.each_learner()[learner], behaviour_policies(config)
        behaviour, viewer = behaviours[learner], self.viewer
        players = {learner: LoadedPlayer(learner, Policy(own.game, own.policy, behaviour.actor, 0))}
        players |= {spec: resolve_player(spec) for spec in lineup.specs if spec != learner}
        match_config = viewer.match_config(players, viewer.mode or lineup.mode)
        match_config = replace(match_config, game=behaviour.game)  # on the run's own engine
        seats, person = lineup.seats(match_config)
        _require_wanted(config, learner, match_config, its_seats := seats.pop(learner))
        length = segment_lengths(behaviours, config.workers.segment_steps)[learner]
        follower = SettingsFollower(config, remote=True)
        seated = SeatedLearner(
            learner, its_seats, behaviour, client, match_config.mode, length, follower
        )
        return viewer.seat(match_config, players, seats, person, seated)

    def _play(self, config: Config, client: RedisClient, controls: Controls) -> None:
        def ended() -> bool:
            if client.failure:
                raise client.failure
            return client.superseded

        def update_notice() -> bool:
            live.notice = f"{self.name}: {_contribution(client)}"
            return ended()

        while not client.request:
            if ended() or quits(controls):
                return
        live, loader = self.set_up(config, client)
        self.viewer.log(f"Playing for {self.server.label} as {self.name}.")
        self.viewer.serve(live, loader, controls, update_notice)
        self.viewer.log(live.notice)

    def _lineup(self, config: Config) -> tuple[str, Lineup]:
        """The learner, and the lineup with it under its own name."""
        mates, opponents = (
            [_as_learner(s, config) for s in own] for own in (self.mates, self.opponents)
        )
        named = [spec for spec in dict.fromkeys([*opponents, *mates]) if spec in config.roles]
        if len(named) > 1:
            raise UserError(f"One learner can play at a time, not {' and '.join(named)}.")
        learner = named[0] if named else next(iter(config.roles))
        opponents = opponents or [learner]
        if learner not in [*mates, *opponents]:
            raise UserError(
                f"The run's learner, {learner}, has no seat in this match. Play against it, or add "
                f"--with {learner}."
            )
        side = self.side
        if side is None:  # blue, unless that puts the learner where it may not be
            side = int(not config.roles[learner].may_play(int(learner in opponents)))
        return learner, Lineup.around(side, mates, opponents)


def _as_learner(spec: str, config: Config) -> str:
    """A learner's name for itself, for `RUN@NAME`, or for a run folder. Otherwise the spec."""
    run, at, name = spec.strip().rpartition("@")
    if name.lower() in config.roles and (not at or Path(run).expanduser().is_dir()):
        return name.lower()
    is_run = RunFolder(Path(spec.strip()).expanduser()).config.is_file()
    return next(iter(config.roles)) if is_run and len(config.roles) == 1 else spec


def _require_wanted(
    config: Config, learner: str, match_config: MatchConfig, seats: list[int]
) -> None:
    if match_config.mode not in match_config.game.modes:
        modes = ", ".join(match_config.game.modes)
        raise UserError(f"This run trains in {modes}, so it has no use for {match_config.mode}.")
    for side in set(match_config.game.teams(match_config.mode)[seats].tolist()):
        if not config.roles[learner].may_play(side):
            raise UserError(
                f"{learner} may not play {SIDES[side].lower()}. Choose the other --side, or name "
                "other players for that one."
            )


def _contribution(client: RedisClient) -> str:
    if not (own := client.stats):
        return "waiting for the learner"
    refused = f", {own['refused']:,} uploads refused" if own["refused"] else ""
    return f"{own['contributed']:,} steps trained on{refused}"
