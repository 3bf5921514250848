"""Follows the user's edits to the settings file, and to the run's own `config.toml`."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from scrim.callbacks.live_settings import LiveSettings, Proposal
from scrim.config import loading
from scrim.config.layers import edits_between
from scrim.config.live import needing_a_restart
from scrim.config.tables import KeyPath, merged, reverted
from scrim.config.validation import check
from scrim.config.writing import as_toml
from scrim.errors import UserError
from scrim.storage.files import Held, patiently, write_atomically
from scrim.training.trainer import Trainer, TrainerCallback

Stamps: TypeAlias = dict[Path, tuple[int, int]]  # each file's time and size

SETTLE_SECONDS = 0.3  # an editor may write a file in pieces, and half of one can be valid


class WatchedFile:
    """A settings file, with those that it extends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = [path]
        self._read: Stamps = {}  # when it was last read
        self._seen: tuple[object, float] = None, 0.0  # the newest stamps, and when they first were

    @property
    def changed(self) -> bool:
        return self._stamps() != self._read

    def was_saved(self) -> bool:
        """Whether it has changed since it was last read, and has since been left alone."""
        if (stamps := self._stamps()) != self._seen[0]:
            self._seen = stamps, time.monotonic()
        return stamps != self._read and time.monotonic() - self._seen[1] >= SETTLE_SECONDS

    def read(self) -> list[loading.File]:
        files: list[Path] = []
        before = self._stamps()
        try:
            return loading.read_files(self.path, files)
        finally:
            self._files = files or self._files
            self._read = {file: before.get(file, now) for file, now in self._stamps().items()}

    def mark_as_read(self) -> None:
        self._read = self._stamps()

    def _stamps(self) -> Stamps:
        stamps = {}
        for file in self._files:
            with contextlib.suppress(OSError):  # reading it says what is wrong
                stamps[file] = (stat := file.stat()).st_mtime_ns, stat.st_size
        return stamps


class EditCallback(TrainerCallback):
    def __init__(
        self,
        settings: LiveSettings,
        own: Path,  # the run's config.toml
        source: Path | None,
        files: list[loading.File],  # of the source, at the launch
        log: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._log = log
        self._source = WatchedFile(source) if source else None
        self._files = files
        self._own = WatchedFile(own)
        self._own.mark_as_read()
        self._own_table = settings.config.table()  # as much of config.toml as has taken effect
        self._own_has_more = False
        self._announced = settings.history.announced

    def on_tick(self, trainer: Trainer) -> None:
        if self._source and self._source.was_saved():
            with self._going_on():
                self._follow_source(self._source)
        if self._own.was_saved():
            self._own_has_more = True
            with self._going_on():
                self._follow_own()
        if self._announced is not self._settings.history.announced and not self._own.changed:
            self._store()

    def on_stop(self, trainer: Trainer) -> None:
        self._store()

    def _follow_source(self, file: WatchedFile) -> None:
        if (files := file.read()) == self._files:
            return
        if loading.preset_of(files) != loading.preset_of(self._files):
            raise UserError(f"{file.path}: another preset needs a restart.")
        layers = self._settings.layers.with_input(loading.without_presets(files), ())
        proposal = self._settings.propose(layers, str(file.path))
        self._files = files
        self._apply(proposal, file.path, proposal.left_out)

    def _follow_own(self) -> None:
        settings, path, old = self._settings, self._own.path, self._own_table
        table = functools.reduce(merged, (file.table for file in self._own.read()))
        new = check(settings.layers.clock.read_tags(table), str(path)).table()
        settings.layers.require_still_begun(edits_between(old, new), str(path))
        # What needs a restart stays in the file, where the next launch finds it.
        wanted = settings.layers.with_edits(path.name, edits_between(old, new)).resolve()
        left_out = needing_a_restart(settings.config, check(wanted, str(path)))
        new = reverted(new, old, left_out)
        layers = settings.layers.with_edits(path.name, edits_between(old, new))
        proposal = settings.propose(layers, str(path))
        self._own_table, self._own_has_more = new, bool(left_out)
        self._apply(proposal, path, left_out)

    def _apply(self, proposal: Proposal, path: Path, left_out: list[KeyPath]) -> None:
        self._settings.apply(proposal, f"{path.name} was saved")
        if keys := [".".join(path) for path in left_out]:
            more = f" and {len(keys) - 8} more" if len(keys) > 8 else ""
            self._log(
                f"Not changed: {', '.join(keys[:8])}{more}. That needs a restart, so training "
                "goes on without it."
            )

    @contextlib.contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._log(f"Error: {error}\nNothing has changed, and training goes on.")

    def _store(self) -> None:
        """Keeps config.toml up with the settings in force."""
        config, path = self._settings.config, self._own.path
        if config.table() != self._own_table:
            try:
                if (self._own_has_more or self._own.changed) and path.is_file():
                    aside = path.with_suffix(".edited.toml")
                    write_atomically(aside, patiently(path.read_bytes))
                    self._log(f"Your edits to {path} that are not in force have moved to {aside}.")
                write_atomically(path, as_toml(config).encode(), wait=False)
            except Held:
                return  # until the next tick
            self._own.mark_as_read()
            self._own_table, self._own_has_more = config.table(), False
        self._announced = self._settings.history.announced
