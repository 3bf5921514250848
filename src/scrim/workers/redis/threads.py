"""The threads that talk to the server, and that retry while it is away."""

import random
import threading
from collections.abc import Callable

import redis

from scrim.workers.redis.address import Server

MAX_BACKOFF_SECONDS = 4.0


class RedisThreads:
    """Each repeats one step until closed. A failure that is not the network's goes to `fail`."""

    def __init__(self, server: Server, fail: Callable[[Exception], None]) -> None:
        self.closing = threading.Event()
        self._server = server
        self._fail = fail
        self._threads: list[threading.Thread] = []

    def repeat(
        self, step: Callable[[], object], log: Callable[[str], None] = lambda _: None
    ) -> None:
        thread = threading.Thread(target=self._run, args=(step, log), daemon=True)
        self._threads.append(thread)
        thread.start()

    def close(self, timeout: float = 0.0) -> None:
        """A thread that is stuck on a dead connection is left to time out."""
        self.closing.set()
        for thread in self._threads:
            thread.join(timeout)

    def _run(self, step: Callable[[], object], log: Callable[[str], None]) -> None:
        backoff = 0.0
        while not self.closing.wait(random.uniform(backoff / 2, backoff)):
            try:
                step()
            except Exception as error:
                if self.closing.is_set():
                    return
                fatal = (
                    self._server.refusal(error) if isinstance(error, redis.RedisError) else error
                )
                if fatal:
                    self._fail(fatal)
                    return
                if not backoff:
                    log(f"No answer from {self._server.label}, and trying again: {error}")
                backoff = min(2 * backoff or 0.25, MAX_BACKOFF_SECONDS)
            else:
                if backoff:
                    log(f"{self._server.label} is answering.")
                backoff = 0.0
