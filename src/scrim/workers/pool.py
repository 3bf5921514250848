"""Supervises worker processes: feeds them requests, and restarts one that dies or hangs."""

import threading
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

from scrim.errors import ScrimError
from scrim.workers.channel import PeerFailed
from scrim.workers.process import POLL_SECONDS, WorkerProcess

MAX_FAILURES = 3
FORGIVEN_AFTER = 20  # answers in a row that wipe a worker's failures


class WorkerRequest(Protocol):
    def encode(self, previous: Self | None) -> bytes:
        """It may leave out what the same process had with its `previous` request."""


R = TypeVar("R", bound=WorkerRequest)


class RequestSource(Protocol[R]):
    """Where a pool gets its requests. It is called from several threads."""

    def next_request(self, timeout: float) -> R | None: ...

    def deliver(self, request: R, answer: bytes | None) -> None:
        """Follows each request; with None if the worker failed."""

    def fail(self, failure: Exception) -> None:
        """The pool has given up on a worker."""


class WorkerPool:
    """A thread serves each process, so that they all work on while the learner trains."""

    def __init__(
        self,
        source: RequestSource[Any],
        count: int,
        start: Callable[[int, int], WorkerProcess],  # from its index, and the launch's number
        warn: Callable[[str], None],
    ) -> None:
        self.processes: dict[int, WorkerProcess] = {}
        self._source = source
        self._start = start
        self._warn = warn
        self._closing = threading.Event()
        self._threads = [
            threading.Thread(target=self._supervise, args=(index,), daemon=True)
            for index in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            while thread.is_alive():  # again and again, in case one was just being started
                for process in list(self.processes.values()):
                    process.kill()
                thread.join(POLL_SECONDS)

    def _supervise(self, index: int) -> None:
        try:
            launches = failures = 0
            while not self._closing.is_set():
                launches += 1
                answers, failure = self._run(index, launches)
                failures = 1 if answers >= FORGIVEN_AFTER else failures + 1
                # A signal sent to the whole process group reaches the workers first.
                if self._closing.wait(1.0):
                    return
                if failures >= MAX_FAILURES:
                    raise ScrimError(f"Worker {index} failed {failures} times in a row. {failure}")
                self._warn(f"Worker {index} failed and is being restarted. {failure}")
        except Exception as error:
            self._source.fail(error)

    def _run(self, index: int, launch: int) -> tuple[int, str]:
        """Runs one process until it fails. Gives the count of its answers, and the failure."""
        process = self.processes[index] = self._start(index, launch)
        answers, previous = 0, None
        try:
            process.wait_until_ready()
            while not self._closing.is_set():
                if request := self._source.next_request(POLL_SECONDS):
                    answer = None
                    try:
                        answer = process.call(request.encode(previous))
                    finally:
                        self._source.deliver(request, answer)
                    answers, previous = answers + 1, request
        except PeerFailed as failure:
            return answers, str(failure)
        finally:
            process.close()
        return answers, ""
