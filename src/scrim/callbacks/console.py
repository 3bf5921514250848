"""Shows labelled values: a live panel in a terminal, and plain log lines anywhere else."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeAlias

from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from scrim.callbacks.controls import Controls
from scrim.errors import printable

Rows: TypeAlias = Iterable[tuple[str, str]]

PANEL_SECONDS = 0.5
LOG_SECONDS = 10.0


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the process. Training goes on, with nobody watching."""
        self.quiet = True


class StatusPanel:
    def __init__(self, keys: str) -> None:
        self._keys = keys
        self._console = _Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._live: Live | None = None
        self._shown_at = time.monotonic()

    def log(self, message: str) -> None:
        with contextlib.suppress(OSError):  # a closed terminal must not cost the last save
            if self._live:
                self._console.print(printable(message))
            else:
                print(printable(message), flush=True)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        console = self._console
        if console.is_terminal and not console.is_dumb_terminal and not console.is_jupyter:
            self._live = Live(console=console, auto_refresh=False, transient=True)
            with contextlib.suppress(OSError):
                self._live.start()
        try:
            yield
        finally:
            if self._live:
                with contextlib.suppress(OSError):
                    self._live.stop()
            self._live = None

    def show(self, title: str, rows: Rows, controls: Controls) -> None:
        """Call it as often as you like. `rows` is read only when it is time to draw."""
        if time.monotonic() - self._shown_at < (PANEL_SECONDS if self._live else LOG_SECONDS):
            return
        self._shown_at = time.monotonic()
        if not self._live:
            self.log_rows(rows)
            return
        grid = Table.grid(padding=(0, 3))
        for label, value in rows:
            grid.add_row(Text(printable(label), "dim"), Text(printable(value), "bold"))
        panel = Panel(
            grid,
            title=Text("(paused) " * controls.paused + printable(title)),
            subtitle=self._keys if controls.read_keys else None,
            border_style="yellow" if controls.paused else "blue",
            padding=(0, 2),
            width=min(self._console.width, 76),
        )
        with contextlib.suppress(OSError):
            self._live.update(panel, refresh=True)

    def log_rows(self, rows: Rows) -> None:
        self.log(" | ".join(f"{label} {value}" for label, value in rows))


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(min(seconds, 1e9))))
