"""What the user asked for, and the settings that follow from it."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from scrim.callback import Callback
from scrim.config import loading
from scrim.config.edits import changes, patched, with_edit
from scrim.config.live import is_live
from scrim.config.schema import Config
from scrim.config.stages import begun_stages, with_stages
from scrim.config.tables import Table, differences, merged, tidy
from scrim.config.validation import check
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.registry import is_code
from scrim.games.reward_guard import require_usable_weights
from scrim.runs.compatibility import with_former_network, with_trained_team_size
from scrim.runs.env_parts import with_env_parts
from scrim.storage.bundle import Bundle
from scrim.storage.folders import RunFolder
from scrim.usercode.copies import copy_folder, load_copy, run_of
from scrim.usercode.finder import use_code
from scrim.usercode.imports import look_in, require_not_installed, take_homes
from scrim.usercode.snapshot import Snapshot, own_import_path
from scrim.workers.redis.address import Server

FROM_PYTHON = "a table from Python"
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
    callbacks: Sequence[Callback] = ()  # beside those that the settings name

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
    def source_table(self) -> Table:
        """As it was at the launch."""
        if isinstance(self.source, Mapping):
            return loading.extended(tidy(self.source), Path("Settings"), [])
        return loading.read(self.source or loading.DEFAULT_PRESET)

    @property
    def _names_own_config(self) -> bool:
        path = loading.find(self.source) if isinstance(self.source, str | Path) else None
        return bool(path and path.resolve() == self.folder.config.resolve())

    @property
    def _has_own_source(self) -> bool:
        """Otherwise the settings come from a run, and have its changes in them already."""
        return self.source is not None and not self._names_own_config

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
                folders += [*own_import_path(), copy_folder(run, hashes).resolve()]
        use_code(Snapshot.capture(references, list(dict.fromkeys(folders))))

    def settle(
        self, saved: Bundle | None, source: Bundle | None, log: Callable[[str], None]
    ) -> Config:
        """`saved` is the run's own checkpoint, and `source` what `--from` names, or a teacher's."""
        look_in(self.config_dir)
        name, inherited = "Settings", False
        if self.source is not None:
            table = self.source_table
            name = name if isinstance(self.source, Mapping) else str(self.source)
        elif self.folder.config.is_file():
            table, name = loading.read(self.folder.config), str(self.folder.config)
        elif saved:
            table = saved.metadata["config"]
        elif source:
            table, inherited = _settings_of(source, log), True
        else:
            table = loading.read(STUDENT_PRESET if self.teacher else loading.DEFAULT_PRESET)
        earlier = saved or (source if self.start_from and not self.imported else None)
        before = earlier.metadata.get("config", earlier.metadata) if earlier else {}
        if earlier:
            take_code = partial(self.use_code, saved=earlier)
            table = with_env_parts(table, earlier, take_code, log, resuming=bool(saved))
            table = with_former_network(table, before, log, growing=not saved)
        table = _with_open_team_size(table) if inherited else table
        given = self.settings_from(table, name, before)
        config = self._with_changes_so_far(given, name, saved, before)
        self.use_code(config.code, saved or source)
        if inherited:  # a checkpoint may be a stranger's, and must not choose what is imported
            for reference in set(check(table, name).code) & set(config.code):
                require_not_installed(reference)
        if implied := given.game.implied_by_code():
            given = self.settings_from(merged(table, {"game": implied}), name, before)
            config = self._with_changes_so_far(given, name, saved, before)
        for stage in config.now_and_ahead():
            for own in stage.each_learner().values():
                require_usable_weights(own.game.reward_terms)
        if saved and self.out is None and self.source is not None:
            self._require_own_run(saved, config)
        for key, (_, kept) in differences(given.table(), config.table()).items():
            if not key.startswith("stages."):
                log(f"{key} stays {as_value(kept)}, as it was changed during training.")
        return config

    def settings_from(self, table: Table, name: str, before: Table) -> Config:
        """A source's table with the rest of the request. `before` made the network, if any did."""
        if self.teacher:  # it stays on as an anchor, so that PPO does not undo its work
            table = merged({"ppo": {"teachers": {self.teacher: ANCHOR}}}, table)
        name += " with --set" if self.assignments and name != "Settings" else ""
        table = loading.assigned(table, self.assignments)
        return check(with_trained_team_size(table, before), name)

    def given(self, config: Config, saved: Bundle | None) -> Table:
        """The settings that `settle` gave, without the changes that were made during training."""
        table, then = config.table(), saved.metadata if saved else {}
        if "given" in then and not self._has_own_source:
            return patched(then["given"], changes(then["config"], table))
        if self._has_own_source and ("given" in then or begun_stages(table)):
            asked = changes(table, self.settings_from(self.source_table, "", table).table())
            return patched(table, {path: own for path, own in asked.items() if is_live(path)})
        return table

    def _with_changes_so_far(
        self, given: Config, name: str, saved: Bundle | None, before: Table
    ) -> Config:
        """A resume keeps what stages, callbacks and edits have changed. --from keeps the stages."""
        table = given.table()
        if saved and (given.stages or "given" in saved.metadata):
            then = saved.metadata["config"]
            old = saved.metadata.get("given", then) if self._has_own_source else then
            return check(with_edit(then, old, table), name)
        if self._has_own_source and given.stages:
            begun = begun_stages(table) + ([] if self.reset_steps else begun_stages(before))
            return check(with_stages(table, begun), name)
        return given

    def _require_own_run(self, saved: Bundle, config: Config) -> None:
        """With no `out`, the folder follows from a name, which other settings may have too."""
        folder, source = self.folder, self.source_name
        moved = folder.project_dir not in (None, self.config_dir)
        if source != FROM_PYTHON and folder.source in (None, source) and not moved:
            return
        then = check(saved.metadata["config"], "The checkpoint's settings")
        if changed := differences(then.model_dump(mode="json"), config.model_dump(mode="json")):
            how = f'out="{folder.path}"' if source == FROM_PYTHON else f"--out {folder.path}"
            raise UserError(
                f"{folder.path} holds a run that other settings made: they differ in "
                f"{', '.join(list(changed)[:4])}. Name another folder for a new run. To go on with "
                f"that one under these settings, say {how}."
            )


def _with_open_team_size(table: Table) -> Table:
    """A team size that only fitted the modes goes on to fit those of the new run."""
    game = table["game"]
    if not (isinstance(seen := game.get("observation"), dict) and "team_size" in seen):
        return table
    observation = {key: value for key, value in seen.items() if key != "team_size"}
    opened = table | {"game": game | {"observation": observation}}
    with contextlib.suppress(UserError):
        if check(opened, "").game == check(table, "").game:
            return opened
    return table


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
        for key in ("yardsticks", "rivals"):
            league[key] = [other for other in league[key] if other != spec]
    return table
