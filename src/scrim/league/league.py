"""The league of a run. It lives with the learner, and keeps everything in the pool's folder."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import astuple

import numpy as np

from scrim.league import elo, matchmaking
from scrim.league.elo import Episode, TrainingElo
from scrim.league.matchmaking import Steering
from scrim.league.plan import Fixture, MatchmakingPlan, MatchResults, Teaching
from scrim.league.rating_table import Entry
from scrim.league.ratings import Ratings
from scrim.league.settings import LeagueSettings
from scrim.metrics import MetricsAccumulator
from scrim.models.policy import Policy
from scrim.storage.bundle import Bundle
from scrim.storage.files import write_atomically
from scrim.storage.pool import Pool, PoolMember

DECK = 16
FIXTURES = 8


class League:
    def __init__(
        self,
        pool: Pool,
        settings: LeagueSettings,
        teams: Mapping[str, list[int]],  # of each mode that has two sides
        learners: Collection[str],
        saved: Bundle | None,
        seed: Sequence[int],
        teaching: Callable[[], dict[str, Teaching]] = dict,  # as it now stands, by member
    ) -> None:
        self.pool = pool
        self.ratings = Ratings(pool, saved)
        self._settings = settings
        self._teams = teams
        self._teaching = teaching
        self._learners = learners
        self._rng = np.random.default_rng(seed)
        self._training_elo = {mode: TrainingElo() for mode in teams}
        self._steering = {(mode, name): Steering() for mode in teams for name in learners}
        self._stats = defaultdict[str, MetricsAccumulator](MetricsAccumulator)
        self._copies: list[str] = []
        self._named: dict[str, PoolMember] = {}  # by spec: those that today's settings name
        self._copy_places = np.zeros(0, np.int64)  # in a TrainingElo
        self._present = np.zeros(0, bool)  # for each rated entry: whether it may be drawn
        self._places = len(learners)
        self._spares: dict[str, bytes] = {}  # the files of the players that the settings name
        for running in self._training_elo.values():
            for name in learners:
                running.add(name)
        members, known = list(pool.members.values()), saved.metadata["members"] if saved else 0
        for member in members[:known]:
            self._admit(member)
        if saved:
            self._restore(saved)
        for member in members[known:]:
            self._admit(member)

    def join(self, member: PoolMember) -> None:
        """Takes in a member that has just been added to the pool."""
        self.ratings.join(member)
        self._admit(member)

    def record(self, results: MatchResults) -> None:
        for result in results.results:
            if result.mode in self._teams and self.ratings.knows(result):
                self.ratings.record(result)
        for episode in results.episodes:
            running = self._training_elo.get(episode.mode)
            if running and all(name in running.index for name in episode.lineup):
                running.record(episode, self._teams[episode.mode])
                self._count(episode)

    def plan(self) -> MatchmakingPlan:
        """Users do delete from a pool. A copy then leaves the draw, and a named player returns."""
        plan = self._draw_plan()
        for member in plan.members.values():
            if not member.learner and not self.pool.has(member) and member.name in self._spares:
                write_atomically(self.pool.file(member.name), self._spares[member.name])
            self._keep_spare(member)
        if all(map(self.pool.has, plan.members.values())):
            return plan
        self._drop_deleted()
        return self._draw_plan()

    def _keep_spare(self, member: PoolMember) -> None:
        if member.sha256 and not member.learner and member.name not in self._spares:
            self._spares[member.name] = self.pool.file(member.name).read_bytes()

    def _drop_deleted(self) -> None:
        members = self.pool.members.values()
        gone = {member.name for member in members if member.learner and not self.pool.has(member)}
        self._copy_places = self._copy_places[[name not in gone for name in self._copies]]
        self._copies = [name for name in self._copies if name not in gone]
        self._present &= [m.name not in gone for m in members for _ in range(1 + m.sampled)]

    def _draw_plan(self) -> MatchmakingPlan:
        settings = self._settings
        shares = {spec: share for spec, share in settings.opponents.items() if share}
        opponents = {self._named[spec].name: share for spec, share in shares.items()}
        decks = {
            mode: {learner: self._deck(mode, learner) for learner in self._learners}
            for mode in self._teams
        }
        fixtures, settled = self._fixtures()
        rivals = [name for own in decks.values() for deck in own.values() for name in deck]
        rivals += opponents
        rated = [entry.name for fixture in fixtures for entry in (fixture.first, fixture.second)]
        teaching = self._teaching()
        named = [*rivals, *rated, *(name for own in teaching.values() for name in own.weights)]
        return MatchmakingPlan(
            members={name: self.pool.members[name].without_path() for name in named},
            opponents=opponents,
            decks=decks,
            elo={
                mode: {name: round(running[name], 1) for name in [*self._learners, *rivals]}
                for mode, running in self._training_elo.items()
            },
            fixtures=fixtures,
            settled=settled,
            urgent=bool(fixtures and self._unrated_modes()),
            teaching=teaching,
        )

    def on_update(self, learner: str, updates: int, policy: Policy) -> dict[str, float]:
        if (every := self._settings.pool_every) and updates % every == 0:
            self.join(self.pool.add_copy(learner, policy.bundle()))
        return self.metrics(learner)

    def metrics(self, learner: str) -> dict[str, float]:
        """For a line of the learner's metrics."""
        metrics = self._stats.pop(learner, MetricsAccumulator()).summary()
        newest = self.pool.newest.get(learner)
        for mode, running in self._training_elo.items():
            if self._settings.rival_share:
                metrics[f"elo/{mode}"] = running[learner]
            if newest and self._settings.evaluation_share:
                row = self.ratings.rating_table(mode).row(Entry(newest.name))
                metrics |= {f"{key}/{mode}": row[key] for key in ("rating", "uncertainty")}
        return metrics | ({"pool_size": len(self.pool.members)} if newest else {})

    def save(self) -> None:
        if not self.pool.members:
            return
        saved = self.ratings.bundle()
        saved.metadata["learners"] = list(self._learners)
        saved.metadata["steering"] = [[*key, *astuple(own)] for key, own in self._steering.items()]
        saved.arrays |= {f"form/{mode}": own.points for mode, own in self._training_elo.items()}
        saved.save(self.pool.standings, "standings")

    def _restore(self, saved: Bundle) -> None:
        then = [*saved.metadata["learners"], *self.pool.members]
        for mode, points in saved.under("form").items():
            if running := self._training_elo.get(mode):
                for name, value in zip(then, points, strict=False):
                    if name in running.index:
                        running.points[running.index[name]] = value
        for mode, learner, *counts in saved.metadata["steering"]:
            if self._settings.win_loss:
                self._steering[mode, learner] = Steering(*counts)

    def _admit(self, member: PoolMember) -> None:
        for running in self._training_elo.values():
            running.add(member.name, member.learner)
        # Users do clear old copies out of a large pool. Their ratings stay.
        on_disk = self.pool.has(member)
        if member.learner and on_disk:
            self._copies.append(member.name)
            self._copy_places = np.append(self._copy_places, self._places)
        elif member.spec in self._settings.named and member == self.pool.named(member.spec):
            self._named[member.spec] = member
            self._keep_spare(member)
        self._places += 1
        present = on_disk if member.learner else member in self._named.values()
        self._present = np.append(self._present, [present] * (1 + member.sampled))

    def _count(self, episode: Episode) -> None:
        """Credits each learner that had one side to itself or to its team-mates."""
        seats = list(zip(episode.lineup, self._teams[episode.mode], strict=True))
        for learner in self._learners:
            sides = {team for name, team in seats if name == learner}
            if len(sides) != 1:
                continue
            (side,) = sides
            result = elo.outcome(episode.score[side], episode.score[1 - side])
            rivals = {name for name, team in seats if team != side} & self.pool.members.keys()
            for rival in {"pool" if self.pool.members[n].learner else n for n in rivals}:
                self._stats[learner].add(f"versus/{rival}", result, 1)
                if rival == "pool" and self._settings.win_loss:
                    self._steering[episode.mode, learner].record(result, self._settings.win_loss)

    def _deck(self, mode: str, learner: str) -> list[str]:
        if not (self._copies and self._settings.pool_share):
            return []
        running, teams = self._training_elo[mode], self._teams[mode]
        lead = running[learner] - running.points[self._copy_places]
        weights = matchmaking.rival_weights(self._settings, lead, max(map(teams.count, (0, 1))))
        allowed = self._steering[mode, learner].allowed(lead, self._settings.win_loss)
        drawn = matchmaking.draw((weights + matchmaking.TINY) * allowed, DECK, self._rng)
        return [self._copies[place] for place in drawn]

    def _unrated_modes(self) -> list[str]:
        return [mode for mode in self._teams if not self.ratings.rating_table(mode).games.any()]

    def _fixtures(self) -> tuple[list[Fixture], bool]:
        if not (self._settings.evaluation_share and self._teams) or self._present.sum() < 2:
            return [], False
        target, fixtures = self._settings.sigma_target, []
        modes = self._unrated_modes() or list(self._teams)
        tables = [self.ratings.rating_table(mode) for mode in modes]
        doubts = np.array([matchmaking.doubt(own, self._present, target).sum() for own in tables])
        for place in matchmaking.draw(doubts + matchmaking.TINY, FIXTURES, self._rng):
            pair = matchmaking.pick_pair(tables[place], self._present, target, self._rng)
            fixtures.append(Fixture(modes[place], *(tables[place].entries[n] for n in pair)))
        return fixtures, not doubts.any()
