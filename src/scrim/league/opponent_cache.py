"""The pool members that a worker has at hand."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from scrim.errors import ScrimError
from scrim.games.protocol import Game, Player
from scrim.league.plan import MatchmakingPlan
from scrim.players.loaded import LoadedPlayer
from scrim.rollouts.teachers import Teacher, TeacherMixture
from scrim.storage.bundle import Damaged
from scrim.storage.pool import PoolMember

CACHED = 8


class OpponentCache:
    def __init__(
        self,
        game: Game[Any],
        locate: Callable[[PoolMember], Path],
        check_import: Callable[[str], None],
        rng: np.random.Generator,
        read: Callable[[Path, str, Callable[[str], None]], LoadedPlayer] | None = None,
    ) -> None:
        """`check_import` refuses any `module:name` that this machine must not import."""
        self.plan = MatchmakingPlan()
        self._game = game
        self._locate = locate
        self._check_import = check_import
        self._rng = rng
        self._read = read or LoadedPlayer.load
        self._cache = OrderedDict[PoolMember, LoadedPlayer]()
        self._teachers: dict[tuple[str, str], Teacher] = {}

    def can_play(self, name: str) -> bool:
        """False if its file was deleted after the plan was made. Otherwise it is now loaded."""
        if (member := self.plan.members.get(name)) and member.sha256:
            try:
                self._cached(member)
            except ScrimError:
                if self._locate(member).exists():
                    raise
                return False
        return True

    def player(self, name: str, greedy: bool = False) -> Player[Any]:
        """A member of the current plan. It stays in memory while it is seated."""
        loaded = self._cached(self.plan.members[name])
        return loaded.player(self._game, float(not greedy), int(self._rng.integers(2**63)))

    def teachers(self, learner: str, student: Game[Any]) -> TeacherMixture | None:
        if not (teaching := self.plan.teaching.get(learner)):
            return None
        for name in teaching.weights:
            if (learner, name) not in self._teachers:
                loaded = self._load(self.plan.members[name])
                self._teachers[learner, name] = Teacher.of(loaded, student)
        weighted = [(self._teachers[learner, name], w) for name, w in teaching.weights.items()]
        return TeacherMixture(weighted, teaching.share)

    def _cached(self, member: PoolMember) -> LoadedPlayer:
        self._cache[member] = loaded = self._cache.pop(member, None) or self._load(member)
        if len(self._cache) > CACHED:
            self._cache.popitem(last=False)
        return loaded

    def _load(self, member: PoolMember) -> LoadedPlayer:
        if member.sha256:
            try:
                return self._read(self._locate(member), member.name, self._check_import)
            except Damaged as damage:
                raise ScrimError(f"{damage} Restore it, or delete it and resume.") from damage
        self._check_import(str(member.spec))
        return LoadedPlayer(str(member.spec), own=True)
