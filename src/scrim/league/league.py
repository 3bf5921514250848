"""The league of a run. It lives with the learner, and keeps everything in the pool's folder."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import astuple
from itertools import compress

import numpy as np

from scrim.arrays import Floats
from scrim.league import elo, matchmaking
from scrim.league.elo import Episode, TrainingElo
from scrim.league.matchmaking import Candidates, Steering
from scrim.league.plan import Fixture, MatchmakingPlan, MatchResults, Teaching
from scrim.league.rating_table import Entry
from scrim.league.ratings import Ratings
from scrim.league.settings import LeagueSettings, whole_pool_of
from scrim.metrics import MetricsAccumulator
from scrim.models.policy import Policy
from scrim.settings import in_use
from scrim.storage.bundle import Bundle
from scrim.storage.files import write_atomically
from scrim.storage.pool import Pool, PoolMember
from scrim.usercode.imports import is_reference, load
from scrim.usercode.parts import Part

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
        self._teaching = teaching
        self._learners = learners
        self._rng = np.random.default_rng(seed)
        self._training_elo: dict[str, TrainingElo] = {}  # of each mode that this launch has had
        self._steering = defaultdict[tuple[str, str], Steering](Steering)  # by mode and learner
        self._stats = defaultdict[str, MetricsAccumulator](MetricsAccumulator)
        self._spares: dict[str, bytes] = {}  # the files of the players that the settings name
        self._own_function: Part | None = None
        self._take_up(settings, teams, saved)

    def configure(
        self,
        settings: LeagueSettings,
        teams: Mapping[str, list[int]],
        newcomers: Collection[PoolMember] = (),  # just added to the pool
    ) -> None:
        for member in newcomers:
            self.ratings.join(member)
        self._take_up(settings, teams, None)

    def _take_up(
        self, settings: LeagueSettings, teams: Mapping[str, list[int]], saved: Bundle | None
    ) -> None:
        if not self._own_function or self._own_function.name != settings.matchmaking:
            self._own_function = own_function(settings)
        self._settings = settings
        self._teams = teams
        for mode in [mode for mode in teams if mode not in self._training_elo]:
            self._training_elo[mode] = running = TrainingElo()
            for name in self._learners:
                running.add(name)
        self._named: dict[str, PoolMember] = {}  # by spec: those that today's settings name
        self._candidates: list[PoolMember] = []  # for matchmaking: the copies and the rivals
        self._candidate_places = np.zeros(0, np.int64)  # in a TrainingElo
        self._present = np.zeros(0, bool)  # for each rated entry: whether it may be drawn
        self._places = len(self._learners)
        members, known = list(self.pool.members.values()), saved.metadata["members"] if saved else 0
        for member in members[:known]:
            self._admit(member)
        if saved:
            self._restore(saved)
        for member in members[known:]:
            self._admit(member)

    def try_out(self, settings: LeagueSettings) -> None:
        """Refuses a matchmaking function that fails on today's candidates."""
        if (function := own_function(settings)) and self._candidates:
            for mode in self._teams:
                matchmaking.own_weights(function, self._described(mode, next(iter(self._learners))))

    def join(self, member: PoolMember) -> None:
        """Takes in a member that has just been added to the pool."""
        self.ratings.join(member)
        self._admit(member)

    def record(self, results: MatchResults) -> None:
        for result in results.results:
            if result.mode in self._teams and self.ratings.knows(result):
                self.ratings.record(result)
        for episode in results.episodes:
            running = self._training_elo[episode.mode] if episode.mode in self._teams else None
            if running and all(name in running.index for name in episode.lineup):
                running.record(episode, self._teams[episode.mode])
                self._count(episode)

    def plan(self) -> MatchmakingPlan:
        """Users do delete from a pool. A copy then leaves the draw, and a named player returns."""
        plan = self._draw_plan()
        gone = False
        for member in plan.members.values():
            if self.pool.has(member):
                self._keep_spare(member)
            elif member.name in self._spares:
                write_atomically(self.pool.file(member.name), self._spares[member.name])
            else:
                gone = True
        if gone:
            self._drop_deleted()
        return self._draw_plan() if gone else plan

    def _keep_spare(self, member: PoolMember) -> None:
        if member.sha256 and not _is_a_copy(member) and member.name not in self._spares:
            self._spares[member.name] = self.pool.file(member.name).read_bytes()

    def _drop_deleted(self) -> None:
        members = self.pool.members.values()
        gone = {m.name for m in members if _is_a_copy(m) and not self.pool.has(m)}
        kept = [member.name not in gone for member in self._candidates]
        self._candidate_places = self._candidate_places[kept]
        self._candidates = list(compress(self._candidates, kept))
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
        for mode in self._teams:
            if self._settings.rival_share:
                metrics[f"elo/{mode}"] = self._training_elo[mode][learner]
            if newest and in_use(self._settings.evaluation_share) and self.pool.has(newest):
                row = self.ratings.rating_table(mode).row(Entry(newest.name))
                if row["rating"]:  # the first copy is held at 0, and so are its heirs until a game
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
        # A stranger starts level with the learner, so that it is met and its Elo is found out.
        parent = member.learner or next(iter(self._learners), None)
        for running in self._training_elo.values():
            if member.name not in running.index:
                running.add(member.name, parent)
        settings, spec = self._settings, member.spec or ""
        if _is_a_copy(member):  # users do clear old ones out of a large pool. Their ratings stay
            present = bool(member.learner or settings.is_rival(spec)) and self.pool.has(member)
        elif present := spec in settings.named and member == self.pool.named(spec):
            self._named[spec] = member
            self._keep_spare(member)
        if present and (member.learner or settings.is_rival(spec)):
            self._candidates.append(member)
            self._candidate_places = np.append(self._candidate_places, self._places)
        self._places += 1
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
            members = [self.pool.members[name] for name in rivals]
            for label in {"pool" if _is_a_copy(member) else member.name for member in members}:
                self._stats[learner].add(f"versus/{label}", result, 1)
            drawn = any(m.learner or self._settings.is_rival(m.spec or "") for m in members)
            if drawn and self._settings.win_loss:
                self._steering[episode.mode, learner].record(result, self._settings.win_loss)

    def _deck(self, mode: str, learner: str) -> list[str]:
        if not (self._candidates and self._settings.pool_share):
            return []
        lead, teams = self._lead(mode, learner), self._teams[mode]
        if self._own_function:
            weights = matchmaking.own_weights(self._own_function, self._described(mode, learner))
        else:
            size = max(map(teams.count, (0, 1)))
            weights = matchmaking.rival_weights(self._settings, lead, size) + matchmaking.TINY
        if not (wanted := weights > 0).any():
            return []
        steering = self._steering[mode, learner]
        weights[wanted] *= steering.allowed(lead[wanted], self._settings.win_loss)
        return [self._candidates[n].name for n in matchmaking.draw(weights, DECK, self._rng)]

    def _lead(self, mode: str, learner: str) -> Floats:
        running = self._training_elo[mode]
        return np.asarray(running[learner] - running.points[self._candidate_places])

    def _described(self, mode: str, learner: str) -> Candidates:
        return Candidates(
            mode,
            learner,
            name=np.array([member.name for member in self._candidates]),
            is_copy=np.array([bool(member.learner) for member in self._candidates]),
            steps=np.array([member.steps or 0 for member in self._candidates]),
            elo=self._training_elo[mode].points[self._candidate_places],
            win_chance=elo.win_chance(self._lead(mode, learner)),
        )

    def _unrated_modes(self) -> list[str]:
        return [mode for mode in self._teams if not self.ratings.rating_table(mode).games.any()]

    def _fixtures(self) -> tuple[list[Fixture], bool]:
        if not (in_use(self._settings.evaluation_share) and self._teams) or self._present.sum() < 2:
            return [], False
        target, fixtures = self._settings.sigma_target, []
        modes = self._unrated_modes() or list(self._teams)
        tables = [self.ratings.rating_table(mode) for mode in modes]
        doubts = np.array([matchmaking.doubt(own, self._present, target).sum() for own in tables])
        for place in matchmaking.draw(doubts + matchmaking.TINY, FIXTURES, self._rng):
            pair = matchmaking.pick_pair(tables[place], self._present, target, self._rng)
            fixtures.append(Fixture(modes[place], *(tables[place].entries[n] for n in pair)))
        return fixtures, not doubts.any()


def own_function(settings: LeagueSettings) -> Part | None:
    name = settings.matchmaking
    return Part("matchmaking", name, load(name), {}) if is_reference(name) else None


def _is_a_copy(member: PoolMember) -> bool:
    """Of this run's learners, or from another run's pool."""
    return bool(member.learner or whole_pool_of(member.spec or ""))
