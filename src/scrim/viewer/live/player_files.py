"""Where a player comes from: its file, and the run that holds its rating."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scrim.errors import printable
from scrim.league.rating_table import Entry
from scrim.league.ratings import Ratings, load_standings
from scrim.players.loaded import LoadedPlayer
from scrim.players.resolve import policy_file
from scrim.storage.folders import RunFolder, possible_runs
from scrim.storage.pool import Pool
from scrim.viewer.renderers.web import Json


@dataclass(frozen=True)
class PlayerFiles:
    spec: str
    file: Path | None = None  # of a policy, or of a pool's copy of any player
    run: RunFolder | None = None
    learner: str | None = None  # if the file is that learner's newest policy
    modifiers: str = ""
    bot_toml: Path | None = None

    @classmethod
    def of(cls, loaded: LoadedPlayer) -> "PlayerFiles":
        modifiers = str(loaded.modifiers)
        if not loaded.policy:
            return cls(loaded.name, modifiers=modifiers, bot_toml=loaded.bot_toml)
        file = policy_file(loaded.name).resolve()
        if not (run := next((run for run in possible_runs(file) if run.config.is_file()), None)):
            return cls(loaded.name, file, modifiers=modifiers)
        learner = next((n for n in run.learners() if run.learner(n).policy == file), None)
        return cls(loaded.name, file, run, learner, modifiers)

    @property
    def name(self) -> str:
        """Short, and without this machine's folders."""
        if self.run and self.learner:
            several = len(self.run.learners()) > 1
            return printable(self.run.path.name + f"@{self.learner}" * several) + self.modifiers
        if self.bot_toml:
            return printable(self.bot_toml.resolve().parent.name)
        word = Path(self.spec).name if self.file else self.spec.partition(":")[0] or self.spec
        return printable(word.removesuffix(".safetensors")) + self.modifiers

    def stamp(self) -> tuple[int, int] | None:
        """Changes when a learner writes a new policy."""
        if not (self.file and self.learner):
            return None
        stat = self.file.stat()
        return stat.st_mtime_ns, stat.st_ino


def ratings_of(players: Sequence[PlayerFiles], mode: str, greedy: bool) -> list[Json | None]:
    """A learner's is that of its newest copy, and a bot's is from a run that has it."""
    pools = {p.run: Pool(p.run.pool) for p in players if p.run}
    tables = {
        run: Ratings(pool, load_standings(pool, lambda _: None)).rating_table(mode)
        for run, pool in pools.items()
    }

    def rating(files: PlayerFiles) -> Json | None:
        for run in [files.run] if files.run else pools:
            table = tables[run]
            for way in (greedy, False):
                entries = [Entry(name, way) for name in _members(files, pools[run])]
                rows = [table.row(entry) for entry in entries if entry in table.index]
                if any(row["games"] for row in rows):
                    return rows[-1]
        return None

    return [rating(files) for files in players]


def _members(files: PlayerFiles, pool: Pool) -> list[str]:
    """Those of a pool that stand for a player, oldest first."""
    if files.learner and not files.modifiers:
        return [name for name, member in pool.members.items() if member.learner == files.learner]
    if files.file and files.file.parent == pool.folder and not files.modifiers:
        return [files.file.stem]
    return [member.name] if (member := pool.named(files.spec + files.modifiers)) else []
