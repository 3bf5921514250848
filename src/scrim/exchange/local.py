"""The workers on the learner's own machine."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Protocol

from scrim.base.errors import ScrimError
from scrim.exchange.desk import Desk, Iteration
from scrim.exchange.mailbox import PeerFailed
from scrim.exchange.messages import Report
from scrim.exchange.process import POLL_SECONDS, WorkerProcess
from scrim.exchange.sizing import Sizes
from scrim.exchange.worker import Post, Worker

MAX_FAILURES = 3
FORGIVEN_AFTER = 20  # reports in a row that wipe a worker's failures


class Workers(Protocol):
    def take(self, timeout: float) -> Iteration | None:
        """The next iteration, or None if it is not there after a short while."""

    def close(self) -> None: ...


class InProcess:
    """One worker in the learner's own process and thread."""

    def __init__(self, desk: Desk, worker: Worker) -> None:
        self._desk = desk
        self._worker = worker

    def take(self, timeout: float) -> Iteration | None:
        if iteration := self._desk.take(0):
            return iteration
        if order := self._desk.order(0):
            self._desk.deliver(order, self._worker.fill(order))
        return None

    def close(self) -> None:
        pass


class Processes:
    """Worker processes, each served by a thread so that they play on while the learner trains."""

    def __init__(
        self,
        desk: Desk,
        post: Post,
        sizes: Sizes,
        seed: Sequence[int],
        warn: Callable[[str], None],
    ) -> None:
        # A worker is one core's work; inherited before NumPy starts its threads there.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        self._desk = desk
        self._warn = warn
        self._start: Callable[[int, int], WorkerProcess] = lambda *launch: WorkerProcess(
            post, [*seed, *launch], sizes.report_bytes
        )
        self._closing = threading.Event()
        self._processes: dict[int, WorkerProcess] = {}
        self._threads = [
            threading.Thread(target=self._supervise, args=(index,), daemon=True)
            for index in range(sizes.workers)
        ]
        for thread in self._threads:
            thread.start()

    def take(self, timeout: float) -> Iteration | None:
        return self._desk.take(timeout)

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            while thread.is_alive():  # again and again, in case one was just being started
                for process in list(self._processes.values()):
                    process.kill()
                thread.join(POLL_SECONDS)

    def _supervise(self, index: int) -> None:
        try:
            launches = failures = 0
            while not self._closing.is_set():
                launches += 1
                reports, failure = self._run(index, launches)
                failures = 1 if reports >= FORGIVEN_AFTER else failures + 1
                # A signal sent to the whole process group reaches the workers first.
                if self._closing.wait(1.0):
                    return
                if failures >= MAX_FAILURES:
                    raise ScrimError(f"Worker {index} failed {failures} times in a row. {failure}")
                self._warn(f"Worker {index} failed and is being restarted. {failure}")
        except Exception as error:
            self._desk.fail(error)

    def _run(self, index: int, launch: int) -> tuple[int, str]:
        """Runs one process until it fails. Gives the reports that it made, and the failure."""
        process = self._processes[index] = self._start(index, launch)
        reports = 0
        try:
            process.wait_until_ready()
            while not self._closing.is_set():
                if order := self._desk.order(POLL_SECONDS):
                    report = Report()
                    try:
                        report = process.fill(order)
                    finally:
                        self._desk.deliver(order, report)
                    reports += 1
        except PeerFailed as failure:
            return reports, str(failure)
        finally:
            process.close()
        return reports, ""
