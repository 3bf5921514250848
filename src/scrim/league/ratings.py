"""A run's rated games, and the rating tables that follow from them."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

from scrim.league.rating_table import Entry, RatingTable
from scrim.storage.bundle import Bundle, Damaged
from scrim.storage.jsonl import JsonlLog
from scrim.storage.pool import Pool, PoolMember


@dataclass(frozen=True)
class Result:
    """A full game between two pool members."""

    mode: str
    players: tuple[str, str]
    greedy: tuple[bool, bool]
    score: tuple[int, int]

    @property
    def entries(self) -> tuple[Entry, Entry]:
        return Entry(self.players[0], self.greedy[0]), Entry(self.players[1], self.greedy[1])


class Ratings:
    def __init__(self, pool: Pool, saved: Bundle | None) -> None:
        """`saved` spares reading the results from the start. It gives the same ratings."""
        self._pool = pool
        self._log = JsonlLog(pool.folder / "results.jsonl", "results")
        self._rating_tables: dict[str, RatingTable] = {}
        self._parents: dict[Entry, Entry | None] = {}
        self._last: dict[str, str] = {}  # each learner's newest copy
        for member in pool.members.values():
            self.join(member)
        read = 0
        # Read while a run goes on, it may be ahead of the list of members.
        if (
            saved
            and saved.metadata["members"] <= len(pool.members)
            and saved.metadata["results_bytes"] <= self._log.size
        ):
            read = saved.metadata["results_bytes"]
            for mode, array in saved.under("ladder").items():
                self.rating_table(mode).restore(array)
        for record in self._log.read(read):
            if self.knows(result := Result(**record)):
                self.rating_table(result.mode).rate(*result.entries, result.score)

    def join(self, member: PoolMember) -> None:
        plain, last = Entry(member.name), self._last.get(member.learner or "")
        entries = {plain: Entry(last) if last else None}
        if member.sampled:
            entries[Entry(member.name, True)] = Entry(last, True) if last else plain
        if member.learner:
            self._last[member.learner] = member.name
        self._parents |= entries
        for table in self._rating_tables.values():
            for entry, parent in entries.items():
                table.add(entry, parent)

    def rating_table(self, mode: str) -> RatingTable:
        if mode not in self._rating_tables:
            self._rating_tables[mode] = table = RatingTable()
            for entry, parent in self._parents.items():
                table.add(entry, parent)
        return self._rating_tables[mode]

    def knows(self, result: Result) -> bool:
        a, b = result.entries
        return a != b and a in self._parents and b in self._parents

    def record(self, result: Result) -> None:
        self._log.write(asdict(result))
        self.rating_table(result.mode).rate(*result.entries, result.score)

    def rows(self, modes: Iterable[str] = ()) -> list[dict[str, Any]]:
        """Every entry, in these modes and any that has results."""
        return [
            {"player": entry.name, "mode": mode, "greedy": entry.greedy}
            | self.rating_table(mode).row(entry)
            | {key: getattr(self._pool.members[entry.name], key) for key in ("learner", "steps")}
            for mode in sorted({*modes, *self._rating_tables})
            for entry in self._parents
        ]

    def bundle(self) -> Bundle:
        metadata = {"results_bytes": self._log.size, "members": len(self._pool.members)}
        arrays = {f"ladder/{mode}": own.array() for mode, own in self._rating_tables.items()}
        return Bundle(metadata, arrays)


def load_standings(pool: Pool, warn: Callable[[str], None]) -> Bundle | None:
    """What the league last saved. All but the running Elo can be had again from the results."""
    try:
        return Bundle.load(pool.standings, "standings") if pool.standings.exists() else None
    except Damaged as damage:
        warn(f"{damage} The ratings are worked out again from the results.")
        return None
