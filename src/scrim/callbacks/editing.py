"""Follows the user's edits to the settings file, and to the run's own `config.toml`."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from scrim.callbacks.live_settings import LiveSettings, Proposal
from scrim.config import loading
from scrim.config.edits import changes, patched, reverted, value_in, with_edit
from scrim.config.tables import Table, merged
from scrim.config.validation import check
from scrim.config.writing import as_toml
from scrim.errors import UserError
from scrim.runs.request import Request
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

    def read(self) -> Table:
        files: list[Path] = []
        before = self._stamps()
        try:
            return loading.read(self.path, files)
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
    def __init__(self, settings: LiveSettings, request: Request, log: Callable[[str], None]):
        self._settings = settings
        self._request = request
        self._log = log
        self._source = WatchedFile(request.source_file) if request.source_file else None
        self._source_table = request.source_table if self._source else {}
        self._followed: Table = {}  # as much of that as has taken effect, once it is edited
        self._own = WatchedFile(request.folder.config)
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
        settings, request = self._settings, self._request
        if (table := file.read()) == self._source_table:
            return
        config, name = settings.config.table(), str(file.path)
        old = self._followed or request.settings_from(self._source_table, name, config).table()
        new = request.settings_from(table, name, config).table()
        wanted = with_edit(config, old, new)
        # An edit is newer than --set, so it wins over that too.
        with_set = loading.assigned(table, request.assignments)
        for path, value in changes(self._source_table, table).items():
            if value is not None and value != value_in(with_set, path):
                wanted = merged(wanted, patched({}, {path: value}))
        proposal = settings.propose(wanted, name)
        self._source_table, self._followed = table, reverted(new, old, proposal.left_out)
        given = patched(settings.history.given, changes(old, self._followed))
        self._apply(proposal, file.path, given)

    def _follow_own(self) -> None:
        path, old = self._own.path, self._own_table
        new = check(self._own.read(), str(path)).table()
        wanted = with_edit(self._settings.config.table(), old, new)
        proposal = self._settings.propose(wanted, str(path))
        self._own_table = reverted(new, old, proposal.left_out)
        self._own_has_more = bool(proposal.left_out)
        self._apply(proposal, path)

    def _apply(self, proposal: Proposal, path: Path, given: Table | None = None) -> None:
        self._settings.apply(proposal, f"{path.name} was saved", given)
        if keys := [".".join(path) for path in proposal.left_out]:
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
