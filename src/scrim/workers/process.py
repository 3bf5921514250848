"""A worker process on this machine: its life from the inside, and the learner's handle on it."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from multiprocessing import resource_tracker

from scrim.errors import ScrimError
from scrim.hardware.threads import one_thread
from scrim.workers.channel import PeerFailed, ShmChannel
from scrim.workers.messages import RolloutRequest
from scrim.workers.packing import pack
from scrim.workers.worker import Worker, WorkerConfig

POLL_SECONDS = 0.2
START_SECONDS = 300.0  # many processes importing PyTorch from a cold disk
NO_MAIN_GUARD = (
    "If a script calls scrim.train, the call must be under `if __name__ == '__main__':`, "
    "since each worker imports that script."
)


class WorkerProcess:
    def __init__(self, post: WorkerConfig, seed: Sequence[int], buffer_bytes: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._channel, far_end = ShmChannel.pair(context, buffer_bytes)
        self._pulse = context.RawValue(ctypes.c_uint64, 0)
        self._timeout = post.config.workers.timeout_seconds
        self._versions: dict[str, int] = {}
        arguments = (post, seed, far_end, self._pulse)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with interrupts_held():
            self._process.start()
        far_end.pipe.close()

    def wait_until_ready(self) -> None:
        try:
            self._receive(START_SECONDS)
        except (EOFError, OSError) as error:
            raise PeerFailed(f"{self._death()} It had not yet started. {NO_MAIN_GUARD}") from error

    def fill(self, order: RolloutRequest) -> bytes:
        """Raises PeerFailed if the worker fails, dies or hangs."""
        try:
            self._channel.send(order.encode(self._versions))
            self._versions = {name: weights.version for name, weights in order.weights.items()}
            return self._receive(self._timeout)
        except (EOFError, OSError) as error:
            raise PeerFailed(self._death()) from error

    def kill(self) -> None:
        """A worker holds nothing that needs saving."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._channel.pipe.close()

    def _receive(self, timeout: float) -> bytes:
        # Polls are counted, not timed, so a machine that slept does not look like a hang.
        pulse, silence = self._pulse.value, 0.0
        while not self._channel.pipe.poll(POLL_SECONDS):
            silence = silence + POLL_SECONDS if self._pulse.value == pulse else 0.0
            pulse = self._pulse.value
            if silence > timeout:
                raise PeerFailed(f"It made no progress for {timeout:g} s.")
        return self._channel.receive()

    def _death(self) -> str:
        self._process.join(5)
        return f"It ended with exit code {self._process.exitcode}."


@contextlib.contextmanager
def interrupts_held() -> Iterator[None]:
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


def _serve(
    post: WorkerConfig, seed: Sequence[int], channel: ShmChannel, pulse: ctypes.c_uint64
) -> None:
    follow_parent()

    def heartbeat() -> None:
        pulse.value += 1

    try:
        with one_thread():
            worker = Worker(post, seed, heartbeat)
            channel.send(b"")
            while True:
                report = worker.fill(RolloutRequest.decode(channel.receive()))
                channel.send(pack(report) if post.remote else report.bundle().encode())
    except Exception as error:
        account = str(error) if isinstance(error, ScrimError) else traceback.format_exc()
        with contextlib.suppress(OSError):  # the learner may be what has gone
            channel.send_failure(account)


def follow_parent() -> None:
    """In a child: the parent decides when to stop, and saves first. If it dies, so does this."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
