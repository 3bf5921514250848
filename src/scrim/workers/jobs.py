"""Jobs that are shared out over processes that last for the whole launch.

A job can be begun again, so one whose process fails is just handed out anew.
"""

import contextlib
import pickle
import queue
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypeVar

from scrim.errors import ScrimError
from scrim.hardware.machine import one_thread
from scrim.workers.pool import WorkerPool
from scrim.workers.process import POLL_SECONDS, Patience, Signals, WorkerProcess

Result = TypeVar("Result")
# A job calls it often, with the work that it has done since. It may raise Stopped.
Advance: TypeAlias = Callable[[int], None]


class Stopped(Exception):
    """The user or a limit has ended this launch."""


@dataclass(frozen=True)
class _Job:
    index: int
    work: Callable[[Advance], Any]

    def encode(self, previous: object) -> bytes:
        return pickle.dumps(self.work)  # it only ever goes to a child of this process


class JobRunner:
    def __init__(self, size: int, timeout: float, warn: Callable[[str], None]) -> None:
        """With a `size` of 0, jobs are done in this process."""
        self._size = size
        self._warn = warn
        self._waiting = queue.SimpleQueue[_Job]()
        self._finished = queue.SimpleQueue[tuple[int, Any]]()
        self._in_hand: set[int] = set()
        self._stopping = False
        self._counted = 0
        patience = Patience(timeout, while_busy=True)  # an update may take any time
        self._pool = WorkerPool(self, size, lambda *_: WorkerProcess(_service, patience), warn)

    def run(
        self, jobs: Sequence[Callable[[Advance], Result]], advance: Advance
    ) -> Iterator[tuple[int, Result]]:
        """Each job's index and result, as they finish."""
        if not self._size:
            yield from ((index, job(advance)) for index, job in enumerate(jobs))
            return
        for index, job in enumerate(jobs):
            self._waiting.put(_Job(index, job))
        for _ in jobs:
            index, outcome = self._next_finished(advance)
            if isinstance(outcome, Exception):
                raise outcome
            yield index, outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Lets the jobs in hand save what they have, unless the user will not wait."""
        self._stopping = True
        with contextlib.closing(self._pool):
            while kind is not KeyboardInterrupt and self._in_hand:
                for process in list(self._pool.processes.values()):
                    process.signals.stop = True
                time.sleep(POLL_SECONDS / 4)
        while not self._finished.empty():
            if isinstance(outcome := self._finished.get()[1], ScrimError):  # a last save, perhaps
                self._warn(str(outcome))

    def _next_finished(self, advance: Advance) -> tuple[int, Any]:
        while True:
            work = sum(process.signals.work for process in list(self._pool.processes.values()))
            before, self._counted = self._counted, work
            advance(max(work - before, 0))  # a restarted process counts from 0
            with contextlib.suppress(queue.Empty):
                return self._finished.get(timeout=POLL_SECONDS)

    # The pool's source of requests.

    def next_request(self, timeout: float) -> _Job | None:
        with contextlib.suppress(queue.Empty):
            job = self._waiting.get(timeout=timeout)
            if not self._stopping:
                self._in_hand.add(job.index)
                return job
        return None

    def deliver(self, request: _Job, answer: bytes | None) -> None:
        if answer is None:
            self._in_hand.discard(request.index)
            self._waiting.put(request)
        else:
            outcome = pickle.loads(answer)
            self._in_hand.discard(request.index)
            self._finished.put((request.index, outcome))

    def fail(self, failure: Exception) -> None:
        self._finished.put((-1, failure))


def _service(signals: Signals) -> Callable[[bytes], bytes]:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the parent gets it too, and lets this save

    def advance(amount: int) -> None:
        signals.work += amount
        if signals.stop:
            raise Stopped

    def answer(request: bytes) -> bytes:
        try:
            with one_thread():
                return pickle.dumps(pickle.loads(request)(advance))
        except (ScrimError, Stopped) as error:
            return pickle.dumps(error)

    return answer
