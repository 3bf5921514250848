"""Shows a run: a live panel in a terminal, and plain log lines anywhere else."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from scrim.base.errors import printable
from scrim.runs.controls import Controls
from scrim.runs.progress import Progress

PANEL_SECONDS = 0.5
LOG_SECONDS = 10.0
SMOOTHING = 0.2  # the weight of the newest update in a shown figure
KEYS = "p pause · s save · q save and quit"


class Display:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._live: Live | None = None
        self._figures: dict[str, dict[str, float]] = {}  # by learner
        self._ratings: dict[str, dict[str, str]] = {}  # by mode and learner
        self._shown_at = time.monotonic()

    def say(self, message: str) -> None:
        with contextlib.suppress(OSError):  # a closed terminal must not cost the last save
            if self._live:
                self._console.print(printable(message))
            else:
                print(printable(message), flush=True)

    def note(self, learner: str, figures: Mapping[str, float]) -> None:
        shown = self._figures.setdefault(learner, {})
        for name, value in figures.items():
            if name.endswith("_per_minute") or name == "entropy":
                shown[name] = shown.get(name, value) * (1 - SMOOTHING) + value * SMOOTHING
            elif name.startswith("rating/"):
                mode = name.removeprefix("rating/")
                doubt = figures[f"uncertainty/{mode}"]
                self._ratings.setdefault(mode, {})[learner] = f"{value:.1f} ± {doubt:.1f}"

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        console = self._console
        if console.is_terminal and not console.is_dumb_terminal and not console.is_jupyter:
            self._live = Live(console=console, auto_refresh=False, transient=True)
            self._live.start()
        try:
            yield
        finally:
            if self._live:
                with contextlib.suppress(OSError):
                    self._live.stop()
            self._live = None

    def show(self, title: str, progress: Progress, controls: Controls) -> None:
        """Call it as often as you like."""
        if time.monotonic() - self._shown_at < (PANEL_SECONDS if self._live else LOG_SECONDS):
            return
        self._shown_at = time.monotonic()
        if not self._live:
            self.log(progress)
            return
        grid = Table.grid(padding=(0, 3))
        for label, value in self._rows(progress):
            grid.add_row(Text(label, "dim"), Text(value, "bold"))
        panel = Panel(
            grid,
            title=Text(printable(title) + " (paused)" * controls.paused),
            subtitle=KEYS if controls.read_keys else None,
            border_style="yellow" if controls.paused else "blue",
            padding=(0, 2),
            width=min(self._console.width, 68),
        )
        with contextlib.suppress(OSError):
            self._live.update(panel, refresh=True)

    def log(self, progress: Progress) -> None:
        self.say(" | ".join(f"{label} {value}" for label, value in self._rows(progress)))

    def _rows(self, progress: Progress) -> Iterator[tuple[str, str]]:
        goal = "" if progress.limits.steps is None else f" of {progress.limits.steps:,}"
        yield "steps", f"{progress.steps:,}{goal}"
        if progress.speed:
            yield "speed", f"{progress.speed:,.0f} steps/s"
        yield "trained for", duration(progress.seconds)
        if progress.seconds_left is not None:
            yield "time left", duration(progress.seconds_left)
        several = len(self._figures) > 1
        for name in dict.fromkeys(name for shown in self._figures.values() for name in shown):
            values = [
                f"{learner} " * several + f"{shown[name]:.2f}"
                for learner, shown in sorted(self._figures.items())
                if name in shown
            ]
            label = name.rpartition("/")[2].replace("_per_", " a ")
            yield label, ", ".join(values)
        for mode, ratings in self._ratings.items():
            values = [f"{learner} " * several + ratings[learner] for learner in sorted(ratings)]
            yield f"rating {mode}", ", ".join(values)


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(min(seconds, 1e9))))
