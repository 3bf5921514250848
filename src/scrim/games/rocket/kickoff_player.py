"""Any player, with the scripted kickoff that an exported bot can have."""

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.protocol import Player
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.speed_flip import SpeedFlip


class KickoffPlayer:
    def __init__(self, player: Player[RocketMatches], hitbox: str) -> None:
        self._hitbox = hitbox
        self.player = player
        self.tick_skip = player.tick_skip
        self._matches: RocketMatches | None = None

    def reset(self, matches: RocketMatches, which: Flags) -> None:
        self._script_of(matches).begin(matches.state, which)
        if reset := getattr(self.player, "reset", None):
            reset(matches, which)

    def act(self, matches: RocketMatches, seats: Ints) -> None:
        matches.use_hitbox(seats, self._hitbox)
        (script := self._script_of(matches)).follow(matches.state)
        if len(free := seats[~script.running.ravel()[seats]]):
            self.player.act(matches, free)

    def steer(self, matches: RocketMatches, seats: Flags) -> bool:
        (script := self._script_of(matches)).follow(matches.state)
        if steering := bool((scripted := script.running & seats).any()):
            matches.control(np.flatnonzero(scripted), script.controls(matches.state, scripted))
        return steering

    def _script_of(self, matches: RocketMatches) -> SpeedFlip:
        if matches is not self._matches:
            self._matches, self._script = matches, SpeedFlip(matches.state)
        return self._script
