"""`scrim play --redis`: a person's match as one of a run's workers."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.models.policy import Policy
from scrim.players.loaded import Entrant
from scrim.players.match import Venue
from scrim.players.resolve import find_entrant
from scrim.rollouts.collector import segment_lengths
from scrim.storage.folders import RunFolder
from scrim.training.controls import Controls, listening
from scrim.training.volunteer import quits, wait_for_an_offer
from scrim.usercode.data import use_copies
from scrim.viewer.match.apprentice import Apprentice
from scrim.viewer.match.casting import Casting
from scrim.viewer.match.following import Follower
from scrim.viewer.match.hosting import Showing
from scrim.viewer.match.lineup import Lineup
from scrim.viewer.match.live import SIDES, LiveMatch
from scrim.workers.redis.address import Server
from scrim.workers.redis.client import Line
from scrim.workers.redis.manifest import Copy
from scrim.workers.worker import make_pupils


@dataclass(frozen=True)
class Guest:
    showing: Showing
    server: Server
    name: str
    copy: Copy | None
    side: int | None  # the person's
    mates: Sequence[str]
    rivals: Sequence[str]

    def join(self) -> None:
        """Plays for whichever learner is on the server, until the user quits."""
        say = self.showing.say
        with listening() as controls, contextlib.ExitStack() as stack:
            stack.callback(use_copies, None)
            while offer := wait_for_an_offer(self.server, controls, say):
                config = offer.accept(self.copy)
                with contextlib.closing(Line(self.server, self.name, offer, 1, say)) as line:
                    self._play(config, line, controls)

    def set_up(self, config: Config, line: Line) -> tuple[LiveMatch, Follower]:
        """Once the line has brought weights."""
        learner, lineup = self._lineup(config)
        own, pupils = config.each_learner()[learner], make_pupils(config)
        pupil, showing = pupils[learner], self.showing
        entrants = {learner: Entrant(learner, Policy(own.game, own.policy, pupil.actor, 0))}
        entrants |= {spec: find_entrant(spec) for spec in lineup.specs if spec != learner}
        venue = showing.venue(entrants, showing.mode or lineup.mode)
        venue = replace(venue, game=pupil.game)  # on the engine that the run asks for
        seats, person = lineup.seats(venue)
        _require_wanted(config, learner, venue, its_seats := seats.pop(learner))
        length = segment_lengths(pupils, config.workers.segment_steps)[learner]
        apprentice = Apprentice(learner, np.array(its_seats), pupil, line, venue.mode, length)
        casting = Casting(venue, entrants, showing.seed, showing.say)
        return showing.seat(casting, seats, person, apprentice)

    def _play(self, config: Config, line: Line, controls: Controls) -> None:
        def ended() -> bool:
            if line.failure:
                raise line.failure
            return line.over

        def noted_and_ended() -> bool:
            live.note = f"{self.name}: {_account(line)}"
            return ended()

        while not line.newest:
            if ended() or quits(controls):
                return
        live, follower = self.set_up(config, line)
        self.showing.say(f"Playing for {self.server.label} as {self.name}.")
        self.showing.serve(live, follower, controls, noted_and_ended)
        self.showing.say(live.note)

    def _lineup(self, config: Config) -> tuple[str, Lineup]:
        """The learner, and the lineup with it under its own name."""
        mates, rivals = ([_as_learner(s, config) for s in own] for own in (self.mates, self.rivals))
        named = [spec for spec in dict.fromkeys([*rivals, *mates]) if spec in config.roles]
        if len(named) > 1:
            raise UserError(f"One learner can play at a time, not {' and '.join(named)}.")
        learner = named[0] if named else next(iter(config.roles))
        rivals = rivals or [learner]
        if learner not in [*mates, *rivals]:
            raise UserError(
                f"The run's learner, {learner}, has no seat in this match. Play against it, or add "
                f"--with {learner}."
            )
        side = self.side
        if side is None:  # blue, unless that puts the learner where it may not be
            side = int(not config.roles[learner].may_play(int(learner in rivals)))
        return learner, Lineup.around(side, mates, rivals)


def _as_learner(spec: str, config: Config) -> str:
    """A learner's name for itself, for `RUN@NAME`, or for a run folder. Otherwise the spec."""
    run, at, name = spec.strip().rpartition("@")
    if name.lower() in config.roles and (not at or Path(run).expanduser().is_dir()):
        return name.lower()
    is_run = RunFolder(Path(spec.strip()).expanduser()).config.is_file()
    return next(iter(config.roles)) if is_run and len(config.roles) == 1 else spec


def _require_wanted(config: Config, learner: str, venue: Venue, seats: list[int]) -> None:
    if venue.mode not in venue.game.modes:
        modes = ", ".join(venue.game.modes)
        raise UserError(f"This run trains in {modes}, so it has no use for {venue.mode}.")
    for side in set(venue.game.teams(venue.mode)[seats].tolist()):
        if not config.roles[learner].may_play(side):
            raise UserError(
                f"{learner} may not play {SIDES[side].lower()}. Choose the other --side, or name "
                "other players for that one."
            )


def _account(line: Line) -> str:
    if not (own := line.standing):
        return "waiting for the learner"
    refused = f", {own['refused']:,} uploads refused" if own["refused"] else ""
    return f"{own['credit']:,} steps trained on{refused}"
