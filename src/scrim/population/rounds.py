"""A population's history: a line for each round. Writing that line is what ends the round."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from scrim.errors import UserError
from scrim.league import elo
from scrim.storage.jsonl import JsonlLog
from scrim.storage.pool import NAME


class Member(BaseModel, frozen=True):
    name: str
    family: str  # the founder that it descends from, whose network and game settings it has
    place: str  # the founder whose place it holds
    role: str = "member"
    target: str | None = None  # the place that a nemesis or a survivor aims at; none for the best
    parent: str | None = None
    born: int = 0  # at the end of this round
    steps: int = 0  # its ancestors' included
    elo: float = elo.START
    factors: dict[str, float] = {}  # on its family's PPO settings
    settings: dict[str, Any] = {}  # by dotted key: those that may differ between members

    @field_validator("name")
    @classmethod
    def _safe_as_a_folder(cls, name: str) -> str:
        if not NAME.fullmatch(name):
            raise ValueError("Scrim gives no such name")
        return name


class Round(BaseModel, frozen=True):
    """Round 0 has no games, and the founders are its newcomers."""

    number: int
    mode: str = ""
    standings: list[Member] = []  # those who played, the highest Elo first
    wins: list[list[int]] = []  # of the row over the column, in that order
    draws: list[list[int]] = []
    newcomers: list[Member] = []

    @property
    def replaced(self) -> list[Member]:
        taken = {member.place for member in self.newcomers}
        return [member for member in self.standings if member.place in taken]

    @property
    def living(self) -> list[Member]:
        """Those who go on to the next round: the best first, and any with a role last."""
        gone = self.replaced
        members = [member for member in self.standings if member not in gone] + self.newcomers
        return sorted(members, key=lambda member: (member.role != "member", -member.elo))


class History:
    def __init__(self, path: Path) -> None:
        self._log = JsonlLog(path, "rounds")
        try:
            self.rounds = [Round.model_validate(record) for record in self._log.read()]
        except ValidationError as error:
            raise UserError(f"{path} has a line that Scrim cannot have written.") from error

    def add(self, ended: Round) -> None:
        # The names stand apart for `PopulationFolder.living`, which needs nothing else.
        names = [member.name for member in ended.living]
        self._log.write(ended.model_dump() | {"living": names})
        self.rounds.append(ended)

    @property
    def last(self) -> Round:
        return self.rounds[-1]

    @property
    def everyone(self) -> dict[str, Member]:
        """Each member that there has been, as it last was, the oldest first."""
        return {m.name: m for own in self.rounds for m in (*own.standings, *own.newcomers)}
