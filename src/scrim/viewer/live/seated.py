"""A player in its seats, with what the page shows of it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.protocol import Dones, Game, Matches, Player
from scrim.metrics import MetricsAccumulator
from scrim.players.searching import SearchPlayer
from scrim.viewer.live.inspector import PolicyInspector
from scrim.viewer.renderers.registry import web_renderer
from scrim.viewer.renderers.web import Json

REWARD = "reward/"
SHARED = "total, after sharing"  # what a learner is trained on


@dataclass(eq=False)
class SeatedPlayer:
    name: str
    seats: Ints
    player: Player[Any]
    game: Game[Any]  # a policy's own, and for any other player the match's
    rewards: Game[Any] | None  # whose rewards it is shown, if their code may be run here
    inspector: PolicyInspector | None = None
    steps: int | None = None  # that a policy has trained for
    rating: Json | None = None
    insights: dict[int, Json] = field(default_factory=dict)  # by seat; replaced, never changed

    def sit(self, matches: Matches) -> None:
        self._renderer = web_renderer(self.game)
        # A reward manager sums over its seats together, so each seat has its own.
        game, seats = self.rewards, self.seats.tolist()
        self._reward_managers = {s: game.reward_manager(matches) for s in seats} if game else {}
        self._paths: object = None
        self._totals = defaultdict[tuple[int, str], float](float)

    def update_insights(self, matches: Matches) -> None:
        for seat in self.seats.tolist():
            seen: Json = {
                "sight": self._renderer.sight(matches, seat),
                "has_rewards": self.rewards is not None,
            }
            if self.inspector:
                game = self.inspector.critic.game if self.inspector.critic else self.game
                seen |= self.inspector.inspect(game.observe(matches)[seat], self._renderer)
            self.insights[seat] = self.insights.get(seat, {}) | seen

    def update_paths(self) -> None:
        """With those that a search tried at its last decision."""
        inner = getattr(self.player, "player", self.player)  # a scripted kickoff may wrap it
        if isinstance(inner, SearchPlayer) and inner.paths is not self._paths:
            self._paths = inner.paths
            for seat in self.seats.tolist():
                own = inner.paths.get(seat)
                drawn = own and {"places": own.places.round().tolist(), "chosen": own.chosen}
                self.insights[seat] = self.insights.get(seat, {}) | {"paths": drawn}

    def after_step(self, matches: Matches, dones: Dones | None, steps: int) -> None:
        """Called after each of its rewards' steps, and when an episode is over.

        `steps` says where schedules stand.
        """
        for seat, reward_manager in self._reward_managers.items():
            alone = np.arange(len(matches.teams))[None] == seat
            shared = reward_manager.compute(alone, dones, steps, stats := MetricsAccumulator())
            terms = {key: own[0] for key, own in stats.sums.items() if key.startswith(REWARD)}
            rewards = []
            for key, amount in (terms | {SHARED: float(shared[0, seat])}).items():
                self._totals[seat, key] += amount
                rewards.append((key.removeprefix(REWARD), amount, self._totals[seat, key]))
            self.insights[seat] = self.insights.get(seat, {}) | {"rewards": rewards}

    def after_reset(self, which: Flags) -> None:
        self._totals.clear()
        for reward_manager in self._reward_managers.values():
            reward_manager.reset(which)
