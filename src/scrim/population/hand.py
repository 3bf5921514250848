"""One of a crew's processes, and the jobs that it takes."""

import contextlib
import ctypes
import multiprocessing
import signal
import time
import traceback
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

import psutil

from scrim.errors import ScrimError
from scrim.hardware.threads import one_thread
from scrim.workers.process import POLL_SECONDS, follow_parent, interrupts_held

Result = TypeVar("Result", covariant=True)
# A job calls it often, with the work that it has done since. It may raise Stopped.
Advance: TypeAlias = Callable[[int], None]


class Stopped(Exception):
    """The user or a limit has ended this launch."""


class Job(Protocol[Result]):
    def __call__(self, advance: Advance) -> Result: ...


class Hand:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.stop = context.RawValue(ctypes.c_bool, False)
        self.busy = False
        self._work, self._counted = context.RawValue(ctypes.c_uint64, 0), 0
        self._cpu, self._idle, self._looked_at = 0.0, 0.0, time.monotonic()
        arguments = (far_end, self.stop, self._work)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with interrupts_held():
            self._process.start()
        far_end.close()

    def give(self, job: Job[Any]) -> None:
        self.busy, self._idle = True, 0.0
        with contextlib.suppress(OSError):  # it has died, and `answer` will say so
            self.pipe.send(job)

    def progress(self) -> int:
        """The work that it has done since the last call."""
        before, self._counted = self._counted, self._work.value
        return self._counted - before

    def answer(self, timeout: float) -> tuple[str, Any] | None:
        """None while it works. Then done and a result, refused and an error, or failed and why."""
        answer = None
        try:
            if self.pipe.poll():
                answer = self.pipe.recv()
            elif self._idle_seconds() > timeout:
                answer = "failed", f"It made no progress for {timeout:g} s."
        except (EOFError, OSError, psutil.Error):
            self._process.join(5)
            answer = "failed", f"It ended with exit code {self._process.exitcode}."
        self.busy = answer is None
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()

    def _idle_seconds(self) -> float:
        """By its CPU time, since an update gives no sign of life and may take any time."""
        cpu, now = sum(psutil.Process(self._process.pid).cpu_times()[:2]), time.monotonic()
        waited = min(now - self._looked_at, POLL_SECONDS)  # a machine that slept is no hang
        self._idle = self._idle + waited if cpu == self._cpu else 0.0
        self._cpu, self._looked_at = cpu, now
        return self._idle


def _serve(pipe: Any, stop: ctypes.c_bool, work: ctypes.c_uint64) -> None:
    follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the parent gets it too, and lets this save

    def advance(amount: int) -> None:
        work.value += amount
        if stop.value:
            raise Stopped

    with one_thread(), contextlib.suppress(EOFError, OSError):  # the parent has gone
        while job := pipe.recv():
            try:
                answer = "done", job(advance)
            except (ScrimError, Stopped) as error:
                answer = "refused", error
            except Exception:
                answer = "failed", traceback.format_exc()
            pipe.send(answer)
