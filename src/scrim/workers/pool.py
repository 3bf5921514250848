"""The workers on this machine."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Protocol

from scrim.errors import ScrimError
from scrim.workers.channel import PeerFailed
from scrim.workers.messages import RolloutRequest, RolloutResult
from scrim.workers.process import POLL_SECONDS, WorkerProcess
from scrim.workers.queue import ExperienceQueue
from scrim.workers.sizing import Sizes
from scrim.workers.worker import WorkerConfig

MAX_FAILURES = 3
FORGIVEN_AFTER = 20  # reports in a row that wipe a worker's failures


class RequestSource(Protocol):
    """Where worker processes get their orders. It is called from several threads."""

    def order(self, timeout: float) -> RolloutRequest | None: ...

    def deliver(self, order: RolloutRequest, report: bytes | None) -> None:
        """Answers each order; with None if the worker failed."""

    def fail(self, failure: Exception) -> None: ...


class QueueSource:
    """The learner in this process, as an employer."""

    def __init__(self, queue: ExperienceQueue) -> None:
        self._queue = queue

    def order(self, timeout: float) -> RolloutRequest | None:
        return self._queue.order(timeout)

    def deliver(self, order: RolloutRequest, report: bytes | None) -> None:
        self._queue.deliver(order, RolloutResult.decode(report) if report else RolloutResult())

    def fail(self, failure: Exception) -> None:
        self._queue.fail(failure)


class WorkerPool:
    """Worker processes, each served by a thread so that they play on while the learner trains."""

    def __init__(
        self,
        source: RequestSource,
        post: WorkerConfig,
        sizes: Sizes,
        seed: Sequence[int],
        warn: Callable[[str], None],
    ) -> None:
        # A worker is one core's work; inherited before NumPy starts its threads there.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        self._source = source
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
            self._source.fail(error)

    def _run(self, index: int, launch: int) -> tuple[int, str]:
        """Runs one process until it fails. Gives the reports that it made, and the failure."""
        process = self._processes[index] = self._start(index, launch)
        reports = 0
        try:
            process.wait_until_ready()
            while not self._closing.is_set():
                if order := self._source.order(POLL_SECONDS):
                    report = None
                    try:
                        report = process.fill(order)
                    finally:
                        self._source.deliver(order, report)
                    reports += 1
        except PeerFailed as failure:
            return reports, str(failure)
        finally:
            process.close()
        return reports, ""
