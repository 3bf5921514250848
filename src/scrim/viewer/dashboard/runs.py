"""The runs that a dashboard follows."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scrim.errors import UserError
from scrim.storage.changes import Change, ChangeLog
from scrim.storage.checkpoints import NAME, steps_of
from scrim.storage.folders import PopulationFolder, RunFolder
from scrim.storage.lock import is_locked
from scrim.training.status import read_status
from scrim.viewer.dashboard.metrics import MetricsReader

MOST_RUNS = 64
MOST_CONTRIBUTORS = 50
MOST_CHANGES = 200  # of settings; the newest


class FollowedRun:
    def __init__(self, name: str, folder: RunFolder) -> None:
        self.name = name
        self.readers: dict[str, MetricsReader] = {}  # by learner
        self.changes: list[Change] = []
        self.changes_bytes = 0
        self._folder = folder
        self._at_rest: tuple[int, dict[str, Any]] | None = None

    def read_on(self, deadline: float) -> bool:
        """Says whether there was more to read than time for it."""
        self.readers = {
            name: self.readers.get(name) or self._reader(name) for name in self._folder.learners()
        }
        path = self._folder.changes
        if (size := path.stat().st_size if path.is_file() else 0) != self.changes_bytes:
            self.changes, self.changes_bytes = ChangeLog(path).changes[-MOST_CHANGES:], size
        for reader in self.readers.values():
            while reader.read_on():
                if time.monotonic() > deadline:
                    return True
        return False

    def _reader(self, learner: str) -> MetricsReader:
        """A run that an earlier release began from another bot counts on from that bot's steps."""
        own = self._folder.learner(learner)
        first = [] if self._is_member else sorted(own.checkpoints.glob("00000000-*.safetensors"))
        known = [steps_of(path) for path in first if NAME.fullmatch(path.name)]
        return MetricsReader(own.metrics, min(known, default=0))

    @property
    def _is_member(self) -> bool:
        return PopulationFolder(self._folder.path.parent.parent).rounds.is_file()

    def status(self) -> dict[str, Any]:
        if is_locked(self._folder):
            self._at_rest = None
            speed = sum(reader.table.speed() for reader in self.readers.values())
            return self._read_status() | {"speed": speed}
        # A stopped run's status comes from its checkpoints, which are too large to read each time.
        changes = sum(reader.changes for reader in self.readers.values())
        if not self._at_rest or self._at_rest[0] != changes:
            self._at_rest = changes, self._read_status()
        return self._at_rest[1]

    def _read_status(self) -> dict[str, Any]:
        status = read_status(self._folder, warn=lambda _: None)
        ranked = Counter(status["contributors"]).most_common()
        rest = [steps for _, steps in ranked[MOST_CONTRIBUTORS:]]
        others = [(f"{len(rest):,} more", sum(rest))] if rest else []
        contributors = ranked[:MOST_CONTRIBUTORS] + others
        return status | {"contributors": contributors, "member": self._is_member}


class Runs:
    """Each path is a run, a population, or a folder with runs one or two levels down."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = [path.expanduser() for path in paths]
        self._followed: dict[Path, FollowedRun] = {}
        for path in self._paths:
            if not _runs_in(path):
                raise UserError(f"{path} is not a run folder, and has none in it.")
        if (count := len(self._found())) > MOST_RUNS:
            raise UserError(f"These are {count} runs, and a dashboard shows up to {MOST_RUNS}.")

    def now(self) -> list[FollowedRun]:
        """New runs come last, so that the others keep their colours."""
        found = list(dict.fromkeys([*self._followed, *self._found()]))[:MOST_RUNS]
        for run in found[len(self._followed) :]:
            self._followed[run] = FollowedRun(_short_name(run, found), RunFolder(run))
        return list(self._followed.values())

    def _found(self) -> list[Path]:
        return list(dict.fromkeys(run.resolve() for path in self._paths for run in _runs_in(path)))


def _runs_in(path: Path) -> list[Path]:
    if (population := PopulationFolder(path)).rounds.is_file():
        return [population.member(name).path for name in population.living()]
    for folders in ([path], path.glob("*/"), path.glob("*/*/")):
        if runs := sorted(filter(_is_run, folders)):
            return runs
    return []


def _is_run(path: Path) -> bool:
    folder = RunFolder(path)
    try:
        own = folder.learner(folder.learners()[0])
        return own.checkpoints.is_dir() and (folder.config.is_file() or own.metrics.is_file())
    except OSError:
        return False  # somebody else's folder


def _short_name(run: Path, runs: Sequence[Path]) -> str:
    """As much of the end of its path as tells it from the others."""
    size = 1
    while any(other != run and other.parts[-size:] == run.parts[-size:] for other in runs):
        size += 1
    return Path(*run.parts[-size:]).as_posix().encode(errors="replace").decode()
