"""A worker process: its life from the inside, and the parent's handle on it."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing import resource_tracker
from typing import TypeAlias

import psutil

from scrim.errors import ScrimError
from scrim.usercode.finder import current_code, use_code
from scrim.usercode.snapshot import Snapshot
from scrim.workers.channel import PeerFailed, ShmChannel

POLL_SECONDS = 0.2
START_SECONDS = 300.0  # many processes importing PyTorch from a cold disk
NO_MAIN_GUARD = (
    "If a script calls scrim.train, the call must be under `if __name__ == '__main__':`, "
    "since each worker imports that script."
)


class Signals(ctypes.Structure):
    """What a process and its parent share, beside their messages."""

    _fields_ = (("work", ctypes.c_uint64), ("stop", ctypes.c_bool))
    work: int  # the process adds to it, to show that it is getting on
    stop: bool  # the parent would like the request in hand to end soon

    def heartbeat(self) -> None:
        self.work += 1


# It is pickled to the new process and called there. It gives what answers each request.
Service: TypeAlias = Callable[[Signals], Callable[[bytes], bytes]]


@dataclass(frozen=True)
class Patience:
    """When a process counts as hung."""

    seconds: float
    while_busy: bool = False  # using the CPU is enough, for work that gives no heartbeat


class WorkerProcess:
    def __init__(self, service: Service, patience: Patience, buffer_bytes: int = 1) -> None:
        # A worker is one core's work. This is inherited before NumPy starts its threads there.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        context = multiprocessing.get_context("spawn")
        self.signals = context.RawValue(Signals)
        self._channel, far_end = ShmChannel.pair(context, buffer_bytes)
        self._patience = patience
        arguments = (service, current_code(), far_end, self.signals)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with _interrupts_held():
            self._process.start()
        far_end.pipe.close()

    def wait_until_ready(self) -> None:
        try:
            self._receive(START_SECONDS)
        except (EOFError, OSError) as error:
            raise PeerFailed(f"{self._death()} It had not yet started. {NO_MAIN_GUARD}") from error

    def call(self, request: bytes) -> bytes:
        """Raises PeerFailed if the process fails, dies or hangs."""
        try:
            self._channel.send(request)
            return self._receive(self._patience.seconds)
        except (EOFError, OSError) as error:
            raise PeerFailed(self._death()) from error

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._channel.pipe.close()

    def _receive(self, timeout: float) -> bytes:
        # Polls are counted, not timed, so a machine that slept does not look like a hang.
        pulse, silence = -1.0, 0.0
        while not self._channel.pipe.poll(POLL_SECONDS):
            before, pulse = pulse, self._pulse()
            silence = silence + POLL_SECONDS if pulse == before else 0.0
            if silence > timeout:
                raise PeerFailed(f"It made no progress for {timeout:g} s.")
        return self._channel.receive()

    def _pulse(self) -> float:
        if self._patience.while_busy:
            with contextlib.suppress(psutil.Error):
                return float(sum(psutil.Process(self._process.pid).cpu_times()[:2]))
        return self.signals.work

    def _death(self) -> str:
        self._process.join(5)
        return f"It ended with exit code {self._process.exitcode}."


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child started in here is deaf to Ctrl-C from its first instruction."""
    if sys.platform == "win32":
        yield
    else:
        resource_tracker.ensure_running()  # starting it would lift the block
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(service: Service, code: Snapshot, channel: ShmChannel, signals: Signals) -> None:
    # The parent decides when to stop, and saves first. If it dies, so does this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    multiprocessing.current_process().daemon = False  # so that it may have workers of its own
    try:
        use_code(code)  # the launch's, whatever has been edited since
        answer = service(signals)
        channel.send(b"")
        while True:
            channel.send(answer(channel.receive()))
    except Exception as error:
        account = str(error) if isinstance(error, ScrimError) else traceback.format_exc()
        with contextlib.suppress(OSError):  # the parent may be what has gone
            channel.send_failure(account)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
