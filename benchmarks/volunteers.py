"""Training through Redis with real processes: on loopback, over bad links, and through outages."""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from measuring import SCRIM, Measured, read_metrics, train

import scrim
from tests.servers import OwnServer

OPEN = 'port {port}\nprotected-mode no\nsave ""\n'  # inside a namespace that leads nowhere else


class Trial:
    """A server, a learner and one volunteer. With a link, the volunteer is at its far end."""

    def __init__(self, stack: contextlib.ExitStack, **link: float) -> None:
        self._stack = stack
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.run = folder / "run"
        self._near: Sequence[str] = ()
        self._far: Sequence[str] = ()
        if link:
            from link import ADDRESSES, Link

            self.link = stack.enter_context(contextlib.closing(Link(**link)))
            self._near, self._far = self.link.inside
        self.server = OwnServer(folder, OPEN, prefix=self._near) if link else OwnServer(folder)
        stack.callback(self.server.close)
        self._url = f"redis://{ADDRESSES[0]}:{self.server.port}" if link else self.server.url

    def learner(self, *arguments: str) -> subprocess.Popen[bytes]:
        return self._start(
            *self._near, *SCRIM, "train", *arguments, "--out", str(self.run), "--redis", self._url
        )

    def worker(self, *arguments: str) -> subprocess.Popen[bytes]:
        return self._start(*self._far, *SCRIM, "worker", self._url, "--name", "friend", *arguments)

    def status(self) -> dict[str, Any]:
        return dict(json.loads((self.run / "status.json").read_bytes()))

    def until_the_end(self, learner: subprocess.Popen[bytes]) -> dict[str, Any]:
        """The volunteer's figures, just before the learner stops."""
        last = {}
        while learner.poll() is None:
            time.sleep(1)
            with contextlib.suppress(OSError, KeyError):
                last = self.status()["workers"]["friend"]
        return last

    def _start(self, *command: str) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


@contextlib.contextmanager
def trial(**link: float) -> Iterator[Trial]:
    with contextlib.ExitStack() as stack:
        yield Trial(stack, **link)


def remote_speed(preset: str, minutes: str, *worker: str, **link: float) -> float:
    with trial(**link) as own:
        own.worker(*worker)
        metrics = own.until_the_end(own.learner(preset, "--workers", "0", "--minutes", minutes))
        lines = read_metrics(own.run)
        speed = Measured(lines, 0).speed(warm_up=len(lines) // 4)
        print(f"  {preset} {' '.join(worker)} {link}: {speed:,.0f} steps/s, {metrics}", flush=True)
        return speed


def loopback() -> None:
    local = train("reference", "--minutes", "0.8").speed()
    for send in ("states", "observations"):
        speed = remote_speed("reference", "0.9", "--send", send)
        print(f"loopback, {send}: {speed / local:.0%} of {local:,.0f} steps/s")


def lossy() -> None:
    clean = remote_speed("reference", "1", loss=0)
    speed = remote_speed("reference", "1.3", round_trip=0.1, loss=0.01)
    print(f"100 ms, 1% loss: {speed / clean:.0%} of the clean link")


def thin() -> None:
    with trial(round_trip=0.1, mbit=5) as own:
        own.worker("--workers", "1")
        metrics = own.until_the_end(own.learner("starter", "--minutes", "1.5"))
        print(f"5 Mbit/s beside local workers: {metrics}")


def all_stale() -> None:
    with trial(round_trip=0.1, mbit=5) as own:
        own.worker("--workers", "1")
        metrics = own.until_the_end(own.learner("starter", "--workers", "0", "--steps", "3e6"))
        print(f"5 Mbit/s alone: {metrics}, {scrim.match(own.run, 'chaser')}")


def outages() -> None:
    with trial(round_trip=0.1) as own:
        command = ("starter", "--workers", "0", "--set", "checkpoints.every_seconds=5")
        learner, worker = own.learner(*command), own.worker()

        def recovery(label: str) -> None:
            time.sleep(1)  # what had already arrived does not count
            started, before = time.monotonic() - 1, len(read_metrics(own.run))
            while len(read_metrics(own.run)) < before + 3:
                time.sleep(0.1)
            print(f"{label}: three updates after {time.monotonic() - started:.0f} s", flush=True)

        recovery("start")
        worker.kill()
        time.sleep(5)
        worker = own.worker()
        recovery("worker killed, and another started")
        learner.kill()
        own.learner(*command)
        recovery("learner killed and resumed")
        own.server.close()
        time.sleep(10)
        own.server.start()
        recovery("server killed and restarted empty")
        own.link.loss = 1
        time.sleep(60)
        own.link.loss = 0
        recovery("60 s partition")
        print(
            f"the worker is still running: {worker.poll() is None}; {own.status()['contributors']}"
        )


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {
        part.__name__: part for part in (loopback, lossy, thin, all_stale, outages)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        parts[name]()
