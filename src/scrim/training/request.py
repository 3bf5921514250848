"""What the user asked for, and the settings that follow from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrim.config import loading
from scrim.config.schema import Config
from scrim.config.tables import Table, merged, tidy
from scrim.config.validation import check
from scrim.games.registry import is_code
from scrim.storage.bundle import Bundle
from scrim.storage.folders import RunFolder
from scrim.training.compatibility import with_former_network
from scrim.usercode.imports import look_in, require_not_installed
from scrim.workers.redis.address import Server

STUDENT_PRESET = "student"
ANCHOR = {"weight": 0.1, "half_life_steps": 20_000_000}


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
        forebear = str(self.start_from or self.teacher or self.folder.path)
        forebear = forebear.rpartition("@")[0] or forebear
        return (
            self.folder.config_dir
            or RunFolder(Path(forebear).expanduser()).config_dir
            or Path.cwd()
        )

    def settle(
        self, saved: Bundle | None, source: Bundle | None, log: Callable[[str], None]
    ) -> Config:
        """`saved` is the run's own checkpoint, and `source` what `--from` names, or a teacher's."""
        look_in(self.config_dir)
        name = "Settings"
        if isinstance(self.source, Mapping):
            table = loading.extended(tidy(self.source), Path(name))
        elif self.source is not None:
            table, name = loading.read(self.source), str(self.source)
        elif self.folder.config.is_file():
            table, name = loading.read(self.folder.config), str(self.folder.config)
        elif saved:
            table = saved.metadata["config"]
        elif source:
            table = _settings_of(source, log)
        else:
            table = loading.read(STUDENT_PRESET if self.teacher else loading.DEFAULT_PRESET)
        if forebear := saved or (source if self.start_from else None):
            table = with_former_network(
                table, forebear.metadata.get("config", forebear.metadata), log
            )
        if self.teacher:  # it stays on as an anchor, so that PPO does not undo its work
            table = merged({"ppo": {"teachers": {self.teacher: ANCHOR}}}, table)
        name += " with --set" if self.assignments and name != "Settings" else ""
        return check(loading.assigned(table, self.assignments), name)


def _settings_of(source: Bundle, log: Callable[[str], None]) -> Table:
    saved = source.metadata.get("config")
    if saved is None:
        own = {key: source.metadata[key] for key in ("game", "policy")}
        saved = merged(loading.read(loading.DEFAULT_PRESET), own) | own
    config = check(saved, "The saved settings")
    table = config.model_dump(mode="json", exclude_none=True)
    league = table["league"]
    # A checkpoint may be a stranger's, and must not choose what is imported.
    for spec in filter(is_code, config.league.named):
        log(f"Left out the player {spec}. To keep it, name it in a settings file or with --set.")
        league["opponents"].pop(spec, None)
        league["yardsticks"] = [other for other in league["yardsticks"] if other != spec]
    for reference in check(table, "The saved settings").code:
        require_not_installed(reference)
    return table
