"""A player in its seats, with what the page shows of it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.protocol import Dones, Game, Matches, Player
from scrim.metrics import MetricsAccumulator
from scrim.viewer.match.mind import PolicyInspector
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.web import Json

REWARD = "reward/"


@dataclass(eq=False)
class SeatedPlayer:
    name: str
    seats: Ints
    player: Player[Any]
    game: Game[Any]  # a policy's own, and for any other player the match's
    coached: bool = True  # whether the code of that game's rewards may be run here
    mind: PolicyInspector | None = None
    steps: int | None = None  # that a policy has trained for
    rating: Json | None = None
    insights: dict[int, Json] = field(default_factory=dict)  # by seat; replaced, never changed

    def sit(self, matches: Matches) -> None:
        self._stage = web_renderer(self.game)
        # A coach tallies its seats together, so each seat has its own.
        seats = self.seats.tolist() if self.coached else []
        self._reward_managers = {seat: self.game.reward_manager(matches) for seat in seats}
        self._totals = defaultdict[tuple[int, str], float](float)

    def act(self, matches: Matches, tick: int) -> None:
        """Called before each tick of an episode."""
        if tick % self.player.tick_skip == 0:
            self.player.act(matches, self.seats)
        if tick % self.game.tick_skip == 0:
            self.look(matches)

    def look(self, matches: Matches) -> None:
        for seat in self.seats.tolist():
            seen: Json = {"sight": self._stage.sight(matches, seat), "coached": self.coached}
            if self.mind:
                seen |= self.mind.thoughts(self.game.observe(matches)[seat], self._stage)
            self.insights[seat] = self.insights.get(seat, {}) | seen

    def review(self, matches: Matches, dones: Dones | None, steps: int) -> None:
        """Called after each of its game's steps, and when an episode is over.

        `steps` says where schedules stand.
        """
        for seat, reward_manager in self._reward_managers.items():
            alone = np.arange(len(matches.teams))[None] == seat
            reward_manager.review(alone, dones, steps, stats := MetricsAccumulator())
            rewards = []
            for key, (amount, _) in stats.sums.items():
                if key.startswith(REWARD):
                    self._totals[seat, key] += amount
                    rewards.append((key.removeprefix(REWARD), amount, self._totals[seat, key]))
            self.insights[seat] = self.insights.get(seat, {}) | {"rewards": rewards}

    def restart(self, which: Flags) -> None:
        self._totals.clear()
        for reward_manager in self._reward_managers.values():
            reward_manager.restart(which)
