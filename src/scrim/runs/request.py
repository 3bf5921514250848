"""What the user asked for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from scrim.callback import Callback
from scrim.config import loading
from scrim.config.tables import Table, tidy
from scrim.storage.bundle import Bundle
from scrim.storage.folders import RunFolder
from scrim.usercode.copies import copy_folder, load_copy, run_of
from scrim.usercode.finder import use_code
from scrim.usercode.imports import take_homes
from scrim.usercode.snapshot import Snapshot, own_import_path
from scrim.workers.redis.address import Server

FROM_PYTHON = "a table from Python"
STUDENT_PRESET = "student"


@dataclass(frozen=True)
class Request:
    source: str | Path | Mapping[str, Any] | None = None  # a preset, a file or a table
    out: str | Path | None = None
    assignments: Sequence[tuple[str, Any]] = ()
    start_from: str | Path | None = None
    reset_steps: bool = False
    server: Server | None = None
    imported: Bundle | None = None  # what `start_from` holds, where another trainer wrote it
    teacher: str | None = None  # to distil, in place of PPO
    callbacks: Sequence[Callback] = ()  # beside those that the settings name
    new_preset: bool = False  # for a run that resumes: today's, in place of the one it began with
    same_code: bool = False  # for a run that resumes: its copy of the user's modules comes first

    @property
    def folder(self) -> RunFolder:
        if self.out is not None:
            return RunFolder(Path(self.out).expanduser())
        named = isinstance(self.source, str | Path) and loading.find(self.source).stem
        return RunFolder(Path("runs", named or loading.DEFAULT_PRESET))

    @property
    def config_dir(self) -> Path:
        """The folder of the user's settings file, where the files that it names may be."""
        path = loading.find(self.source) if isinstance(self.source, str | Path) else None
        if path and path not in loading.PRESETS.values():
            return path.resolve().parent
        if (own := self.folder.project_dir) or not (other := self._source_run):
            return own or Path.cwd()
        # Another run may be a stranger's, and must not lead to the modules that came with it.
        return Path.cwd() if other.project_dir == Path.cwd() else other.config_dir or Path.cwd()

    @property
    def source_name(self) -> str | None:
        """As a run remembers it."""
        if isinstance(self.source, Mapping):
            return FROM_PYTHON
        if self.source is None and (self.out is not None or self.folder.source):
            return self.folder.source
        path = loading.find(self.source or loading.DEFAULT_PRESET)
        return f"the preset {path.stem}" if path in loading.PRESETS.values() else path.name

    @cached_property
    def source_file(self) -> Path | None:
        """The user's own settings file. That is neither a preset nor the run's config.toml."""
        path = loading.find(self.source) if isinstance(self.source, str | Path) else None
        return None if path in loading.PRESETS.values() or self._names_own_config else path

    @cached_property
    def files(self) -> list[loading.File]:
        """The preset or the file and what it extends, the base first, as at the launch."""
        if isinstance(self.source, Mapping):
            return loading.extended(tidy(self.source), Path(FROM_PYTHON), [])
        return [] if self.source is None else loading.read_files(self.source)

    @property
    def preset(self) -> str | None:
        return loading.preset_of(self.files)

    @property
    def default_preset(self) -> str:
        return STUDENT_PRESET if self.teacher else loading.DEFAULT_PRESET

    @property
    def user_files(self) -> list[tuple[str, Table]]:
        return loading.without_presets(self.files)

    @property
    def names_settings(self) -> bool:
        """Otherwise a run that resumes has only its own."""
        return self.source is not None and not self._names_own_config

    @property
    def label(self) -> str:
        """Where to look for a mistake."""
        if not isinstance(self.source, str | Path):
            return "Settings"
        return f"{self.source}{' with --set' * bool(self.assignments)}"

    @property
    def _names_own_config(self) -> bool:
        path = loading.find(self.source) if isinstance(self.source, str | Path) else None
        return bool(path and path.resolve() == self.folder.config.resolve())

    @property
    def _source_run(self) -> RunFolder | None:
        """The run that `--from` or the teacher names."""
        spec = str(self.start_from or self.teacher or "")
        path = Path(spec.rpartition("@")[0] or spec).expanduser()
        return RunFolder(path) if spec and path.is_dir() else None

    def use_code(self, references: Iterable[str], saved: Bundle | None = None) -> None:
        """Takes the launch's snapshot. A module that is nowhere else comes from a run's copy."""
        folders = [*take_homes(), self.config_dir, Path.cwd()]
        hashes = dict(saved.metadata.get("code", {})) if saved else {}
        for run in (self.folder, self._source_run, run_of(Path(self.start_from or "."))):
            if run and hashes and load_copy(run, hashes):
                copy = copy_folder(run, hashes).resolve()
                folders = [copy] * self.same_code + [*folders, *own_import_path(), copy]
        use_code(Snapshot.capture(references, list(dict.fromkeys(folders))))
