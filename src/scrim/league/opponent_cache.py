"""The pool members that a worker has at hand."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from scrim.errors import ScrimError
from scrim.games.protocol import Game, Player
from scrim.league.plan import Briefing
from scrim.players.loaded import Entrant
from scrim.rollouts.teachers import Lesson, Teacher
from scrim.storage.bundle import Damaged
from scrim.storage.pool import Member

CACHED = 8


class Roster:
    def __init__(
        self,
        game: Game[Any],
        locate: Callable[[Member], Path],
        vet: Callable[[str], None],
        rng: np.random.Generator,
    ) -> None:
        """`vet` refuses any `module:name` that this machine must not import."""
        self.briefing = Briefing()
        self._game = game
        self._locate = locate
        self._vet = vet
        self._rng = rng
        self._cache = OrderedDict[Member, Entrant]()
        self._teachers: dict[tuple[str, str], Teacher] = {}

    def player(self, name: str, greedy: bool = False) -> Player[Any]:
        """A member of the current briefing. It stays in memory while it is seated."""
        member = self.briefing.members[name]
        self._cache[member] = entrant = self._cache.pop(member, None) or self._load(member)
        if len(self._cache) > CACHED:
            self._cache.popitem(last=False)
        return entrant.player(self._game, float(not greedy), int(self._rng.integers(2**63)))

    def lesson(self, learner: str, student: Game[Any]) -> Lesson | None:
        if not (teaching := self.briefing.teaching.get(learner)):
            return None
        for name in teaching.weights:
            if (learner, name) not in self._teachers:
                entrant = self._load(self.briefing.members[name])
                self._teachers[learner, name] = Teacher.of(entrant, student)
        weighted = [(self._teachers[learner, name], w) for name, w in teaching.weights.items()]
        return Lesson(weighted, teaching.share)

    def _load(self, member: Member) -> Entrant:
        if member.sha256:
            try:
                return Entrant.load(self._locate(member), member.name, self._vet)
            except Damaged as damage:
                raise ScrimError(f"{damage} Restore it, or delete it and resume.") from damage
        self._vet(str(member.spec))
        return Entrant(str(member.spec), own=True)
