"""What the dashboard costs training, open in a browser, and how soon it shows a long run."""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import SCRIM, Measured, read_metrics, train
from playwright.sync_api import Browser, Page, sync_playwright

UPDATES = 100_000
NO_DESKTOP = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "BROWSER": ""}


@contextlib.contextmanager
def opened(browser: Browser, *command: str | Path) -> Iterator[tuple[subprocess.Popen, Page]]:
    """Starts a command, and opens the page that it announces."""
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | NO_DESKTOP}
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    with subprocess.Popen([*SCRIM, *command], **options) as process, contextlib.closing(page):
        try:
            page.goto(next(line.split()[1] for line in process.stdout if line.startswith("Open ")))
            yield process, page
        finally:
            process.terminate()


def speed(browser: Browser, scratch: Path, minutes: str, rounds: int) -> None:
    arguments = ("starter", "--minutes", minutes)

    def without() -> float:
        return train(*arguments).speed(warm_up=4)

    def watched() -> float:
        out = Path(tempfile.mkdtemp(dir=scratch))
        with opened(browser, "train", *arguments, "--out", out, "--dashboard") as (learner, page):
            learner.communicate()
            page.wait_for_selector("canvas[aria-label]")
        return Measured(read_metrics(out), 0).speed(warm_up=4)

    speeds = {without: [], watched: []}
    for turn in range(rounds):
        for way in list(speeds)[:: -1 if turn % 2 else 1]:
            speeds[way].append(way())
    for way, own in speeds.items():
        print(f"{way.__name__:8}", *(f"{value:9,.0f}" for value in own), "steps/s")
    share = statistics.mean(speeds[watched]) / statistics.mean(speeds[without])
    print(f"with the dashboard open: {share:.1%} of the speed")


def long_run(browser: Browser, scratch: Path) -> None:
    """A short run's real lines, repeated with rising counters."""
    lines = train("starter", "--steps", "1e5", out=(run := scratch / "long")).lines
    with (path := run / "metrics.jsonl").open("w", encoding="utf-8") as file:
        for update, line in zip(range(1, UPDATES + 1), itertools.cycle(lines)):
            counters = {"steps": update * 16_384, "seconds": update * 0.4, "updates": update}
            print(json.dumps(line | counters), file=file)
    started = time.perf_counter()
    with opened(browser, "dashboard", run) as (_, page):
        page.wait_for_selector("canvas[aria-label]")
        first = time.perf_counter() - started
        page.wait_for_selector("#status.live")
        whole = time.perf_counter() - started
        page.reload()
        page.wait_for_selector("canvas[aria-label]")
        again = time.perf_counter() - started - whole
    print(
        f"{UPDATES:,} updates, {path.stat().st_size / 1e6:.0f} MB: from the command, first charts "
        f"in {first:.1f} s and the whole run in {whole:.1f} s; a reload in {again:.2f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["speed", "long_run"])
    parser.add_argument("--minutes", default="0.5", help="of each training run")
    parser.add_argument("--rounds", type=int, default=4)
    given = parser.parse_args()
    chromium = shutil.which(Path(sys.prefix, "browser", "chromium")) or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        if given.only != "long_run":
            speed(launched, Path(folder), given.minutes, given.rounds)
        if given.only != "speed":
            long_run(launched, Path(folder))
