"""A worker's draw of who plays each training episode."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scrim.games.protocol import Player
from scrim.league import elo, matchmaking
from scrim.league.elo import Episode
from scrim.league.opponent_cache import OpponentCache
from scrim.league.roles import Role, claims
from scrim.league.settings import LeagueSettings

ACTIVE = 2  # pool members seated at once in a mode; each costs an inference call a step
CANDIDATES = 8  # mixed lineups that "fair" chooses among


class ModeLineups:
    def __init__(
        self,
        mode: str,
        teams: list[int],
        settings: LeagueSettings,
        roles: Mapping[str, Role],
        opponents: OpponentCache,
        rng: np.random.Generator,
    ) -> None:
        self.episodes: list[Episode] = []  # for the worker to take
        self._mode = mode
        self._teams = teams
        self.settings = settings
        self._roles = roles
        self._opponents = opponents
        self._rng = rng
        self._two_sided = len(set(teams)) == 2
        self._claims = claims(roles, teams)

    def draw(self, seated: Sequence[str]) -> Sequence[str]:
        learner = self._pick(list(self._claims))
        side = self._pick(self._claims[learner])
        if not self._two_sided:
            return (learner,) * len(self._teams)
        if target := self._roles[learner].exploits:
            return self._sides(learner, side, target)
        drawn = self._rivals(learner, seated)
        if rivals := [name for name in drawn if name in seated or self._opponents.can_play(name)]:
            if self.settings.full_teams or len(self._teams) == 2:
                return self._sides(learner, side, rivals[0])
            return self._mixed(learner, side, rivals)
        others = [
            name
            for name, role in self._roles.items()
            if role.may_play(1 - side) and not role.exploits
        ]
        return self._sides(learner, side, self._pick(others or [learner]))

    def player(self, name: str) -> Player[Any]:
        return self._opponents.player(name)

    def finished(self, lineup: Sequence[str], score: Sequence[int]) -> None:
        if any(name not in self._roles for name in lineup):
            self.episodes.append(Episode(self._mode, lineup, (score[0], score[1])))

    def _rivals(self, learner: str, seated: Sequence[str]) -> list[str]:
        """The players other than learners that this episode may have; none for self-play."""
        plan, chance = self._opponents.plan, self._rng.random()
        for name, share in plan.opponents.items():
            if (chance := chance - share) < 0:
                return [name]
        deck = plan.decks.get(self._mode, {}).get(learner)
        if not deck or chance >= self.settings.pool_share:
            return []
        active = [n for n in seated if n not in self._roles and n not in plan.opponents]
        drawn = self._pick(deck)
        if drawn not in active and len(active) >= ACTIVE:
            drawn = active[-1]  # so the older ones play out their episodes and make room
        return [drawn, *(name for name in active[1:] if name != drawn and name in deck)]

    def _sides(self, learner: str, side: int, other: str) -> Sequence[str]:
        return tuple(learner if team == side else other for team in self._teams)

    def _mixed(self, learner: str, side: int, rivals: list[str]) -> Sequence[str]:
        """Rivals in any seats, but for one of the learner's and with at least one of theirs."""
        teams, rng = np.array(self._teams), self._rng
        count = CANDIDATES if self.settings.matchmaking == "fair" else 1
        own_seats = np.array([self._roles[learner].may_play(team) for team in self._teams])
        # The learner takes the seats that come first in a random order, one on its side foremost.
        order = rng.random((count, len(teams))) + ~own_seats
        order[np.arange(count), rng.choice(np.flatnonzero(teams == side), count)] = -1
        # Drawn once, or the even teams that are mostly the learner would always be preferred.
        taken = rng.integers(1, min(own_seats.sum(), len(teams) - 1) + 1)
        theirs = 1 + rng.integers(len(rivals), size=order.shape)
        lineups = np.where(order.argsort().argsort() < taken, 0, theirs)
        names = [learner, *rivals]
        # A plan may be older than a mode that has just been added.
        known = self._opponents.plan.elo.get(self._mode, {learner: elo.START})
        points = np.array([known.get(name, known[learner]) for name in names])[lineups]
        even = elo.win_chance(points[:, teams == 0].mean(1) - points[:, teams == 1].mean(1))
        alike = elo.win_chance(points.std(axis=1))
        weights = (even * (1 - even) * alike * (1 - alike)) ** (len(teams) / 2)
        (chosen,) = matchmaking.draw(weights + matchmaking.TINY, 1, rng)
        return tuple(names[player] for player in lineups[chosen])

    def _pick(self, choices: Sequence[Any]) -> Any:
        return choices[int(self._rng.integers(len(choices)))] if len(choices) > 1 else choices[0]
