"""The threads that talk to the server."""

import threading
from collections.abc import Callable

from scrim.workers.redis.address import Server


class RedisThreads:
    """Each repeats one step until closed. A failure that is not the link's goes to `fail`."""

    def __init__(self, server: Server, fail: Callable[[Exception], None]) -> None:
        self.closing = threading.Event()
        self._server = server
        self._fail = fail
        self._threads: list[threading.Thread] = []

    def repeat(
        self, step: Callable[[], object], log: Callable[[str], None] = lambda _: None
    ) -> None:
        def run() -> None:
            try:
                self._server.persist(step, self.closing, log)
            except Exception as error:
                if not self.closing.is_set():
                    self._fail(error)

        self._threads.append(thread := threading.Thread(target=run, daemon=True))
        thread.start()

    def close(self, patience: float = 0.0) -> None:
        """One that is stuck on a dead link is left to time out."""
        self.closing.set()
        for thread in self._threads:
            thread.join(patience)
