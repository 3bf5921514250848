"""A volunteer's uploads. They overlap with play, and hold it back when the link cannot keep up."""

import queue
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from scrim.workers.redis.address import Server
from scrim.workers.redis.chunks import split
from scrim.workers.redis.threads import RedisThreads

CONNECTIONS = 32
SLOW_SECONDS = 3.0  # an upload that takes longer has been queueing


@dataclass
class _Upload:
    unsent: int
    begun: float = field(default_factory=time.monotonic)
    failed: bool = False


class Uploader:
    def __init__(
        self,
        server: Server,
        client: Any,
        name: str,
        length: int,
        processes: int,
        threads: RedisThreads,
    ) -> None:
        self._server = server
        self._client = client
        self._name = name
        self._length = length
        self._threads = threads
        self._chunks = queue.SimpleQueue[tuple[_Upload, bytes]]()
        self._changed = threading.Condition()
        self._connections = 0
        self._under_way = 0  # rollouts that are being asked for, played or sent
        self._window = processes + 1
        self._widest = 3 * processes + 3

    def reserve(self, timeout: float) -> bool:
        """Room for one more rollout. Follow it with `send` or `release`."""
        with self._changed:
            room = self._changed.wait_for(lambda: self._under_way < self._window, timeout)
            self._under_way += room
            return room

    def release(self) -> None:
        with self._changed:
            self._under_way -= 1
            self._changed.notify_all()

    def send(self, launch: bytes, credit: bytes, data: bytes) -> None:
        chunks = split(launch, credit, data)
        upload = _Upload(len(chunks))
        for chunk in chunks:
            self._chunks.put((upload, chunk))
        with self._changed:
            while self._connections < min(self._chunks.qsize(), CONNECTIONS):
                self._connections += 1
                self._threads.repeat(self._send_one)

    def post(self, **fields: bytes) -> None:
        entry = {"name": self._name, **fields}
        self._client.xadd(self._server.uploads, entry, maxlen=self._length, approximate=False)

    def _send_one(self) -> None:
        try:
            upload, chunk = self._chunks.get(timeout=1)
        except queue.Empty:
            return
        sent = False
        try:
            if not upload.failed:  # by the time that the link is back, it would be stale
                self.post(chunk=chunk)
                sent = True
        finally:
            with self._changed:
                upload.failed |= not sent
                upload.unsent -= 1
                if not upload.unsent:
                    quick = time.monotonic() - upload.begun < SLOW_SECONDS
                    self._window = min(max(self._window + (1 if quick else -1), 2), self._widest)
                    self.release()
