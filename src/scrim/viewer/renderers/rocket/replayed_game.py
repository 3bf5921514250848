"""A real match, from a `.replay` file, as a batch of one match that a bot can look at."""

from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Floats
from scrim.errors import UserError
from scrim.extras import require
from scrim.games.protocol import Game, Player
from scrim.games.rocket.actions import controller
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.replay import TELEPORT, ReplayedMatch, kickoffs, whole_match
from scrim.games.rocket.replay_file import read_frames
from scrim.games.rocket.rlgym_matches import PointsWithRLGym
from scrim.games.rocket.vectors import norm
from scrim.players.stepper import decide
from scrim.viewer.renderers.rocket.web import RocketWebRenderer

LONGEST_FRAME = 0.1  # seconds; a replay leaves out the time in which the game shows a goal again
ONLY_MATCH = np.ones(1, bool)


def read_match(path: Path) -> ReplayedMatch:
    require("subtr_actor", "replays")
    try:
        return whole_match(read_frames(path))
    except UserError as error:
        raise UserError(f"{path} cannot be shown: {error}.") from error


class ReplayedGame(PointsWithRLGym):
    """The replay takes the place of the physics, so a player's actions change nothing."""

    def __init__(self, game: Game[Any], replay: ReplayedMatch) -> None:
        if not isinstance(game, RocketLeague):
            raise UserError("Only a player of Rocket League can look at a replay.")
        self._rows = replay.state
        gaps = np.diff(replay.seconds, prepend=replay.seconds[0]).clip(1e-3, LONGEST_FRAME)
        self._frame_ticks = np.cumsum(gaps) * TICKS_PER_SECOND
        self._kickoffs = self._frame_ticks[kickoffs(self._rows.data)]
        self._namer = RocketWebRenderer(game.settings, controller("continuous"))
        self.length = int(self._frame_ticks[-1])  # in ticks
        self.place = 0  # the tick that is shown
        super().__init__(game.settings, replay.mode, self._row(), seed=0)

    def seek(self, place: int) -> None:
        """To a bot with a memory, a new episode begins there."""
        self.place = place
        self.load(ONLY_MATCH, self._row())

    def play_on(self) -> None:
        """For one tick."""
        if (abs(self._kickoffs - self.place - 0.5) <= 0.5).any():
            self.seek(self.place + 1)
        else:
            self.step(1)

    @property
    def scorer(self) -> int | None:
        """The side that has scored since the last kickoff."""
        kickoff = self._kickoffs[self._kickoffs <= self.place].max(initial=0)
        goals = self.state.score[0] - self._rows.score[self._frame_ticks.searchsorted(kickoff)]
        return int(goals.argmax()) if goals.max() > 0 else None

    def choices(self, player: Player[Any]) -> list[str]:
        """What it would do in each seat."""
        decide(player, self, np.arange(len(self.teams)))
        return [self._namer.name_action(controls) for controls in self._chosen[0]]

    def _advance(self, ticks: int) -> None:
        age = self.state.tick + ticks
        self.place += ticks
        self._clock += ticks
        self.state.data[:], self.state.tick = self._row(), age
        self._chosen[:] = self.state.cars.controls

    def _row(self) -> Floats:
        """(1, size). A replay has 30 frames a second, and bodies glide from one to the next."""
        frame = int(np.clip(self._frame_ticks.searchsorted(self.place) - 1, 0, len(self._rows) - 2))
        start, end = self._frame_ticks[frame : frame + 2]
        share = np.clip((self.place - start) / (end - start), 0, 1)
        now, then = (self._rows.take(np.array([at])) for at in (frame, frame + 1))
        balls, cars = (
            (now.data[:, :9], then.data[:, :9]),
            (now.cars.data[0, :, :18], then.cars.data[0, :, :18]),
        )
        for ours, theirs in (balls, cars):  # their places, motions and attitudes
            glides = norm(theirs[:, :3] - ours[:, :3]) < TELEPORT
            ours += (theirs - ours) * share * glides[:, None]
        now.cars.hitbox = np.maximum(now.cars.hitbox, 0)
        return now.data
