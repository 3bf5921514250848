"""A volunteer's line to one launch of a learner: weights come down it, and reports go up."""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

from scrim.errors import UserError
from scrim.workers.messages import RolloutRequest
from scrim.workers.redis.address import Server
from scrim.workers.redis.manifest import RunManifest
from scrim.workers.redis.threads import RedisThreads
from scrim.workers.redis.uploader import Uploader

POLL_SECONDS = 0.05
PULSE_SECONDS = 2.0


class RedisClient:
    def __init__(
        self,
        server: Server,
        name: str,
        manifest: RunManifest,
        workers: int,
        log: Callable[[str], None],
    ) -> None:
        self.server = server
        self.client = server.connect()
        self.threads = threads = RedisThreads(server, self.fail)
        self.uplink = Uploader(server, self.client, name, manifest.stream_length, workers, threads)
        self.failure: Exception | None = None
        self.over = False  # another launch has begun
        self.standing: dict[str, Any] = {}  # the learner's account of this volunteer
        self.newest: RolloutRequest | None = None
        self.played = threading.Event()  # the newest weights have been put to use
        self.played.set()
        self._name = name
        self._launch = manifest.launch
        self._head = b""
        threads.repeat(self._pulse, log)
        threads.repeat(self._download_weights)

    def close(self) -> None:
        self.threads.close()
        self.client.close()

    def send(self, ticket: bytes, report: bytes) -> None:
        """Into room that was reserved on the uplink."""
        self.uplink.send(bytes.fromhex(self._launch), ticket, report)

    def fail(self, failure: Exception) -> None:
        self.failure = failure

    def _pulse(self) -> None:
        down = self.server.down
        self.uplink.post()
        row, banned = self.client.hmget(down("board"), self._name, f"\0{self._name.casefold()}")
        if banned:
            raise UserError(f"The owner of this run has banned the name {self._name}.")
        self.standing = json.loads(row) if row else {}
        self.threads.closing.wait(PULSE_SECONDS)

    def _download_weights(self) -> None:
        down = self.server.down
        # Weights that nobody plays with would only clog the link.
        wanted = self.played.wait(PULSE_SECONDS)
        head = self.client.get(down("head"))
        if head and wanted and head != self._head:
            head, data = self.client.mget(down("head"), down("order"))
            if head and data and head.startswith(self._launch.encode()):
                self.played.clear()
                self._head, self.newest = head, RolloutRequest.decode(data)
        else:
            time.sleep(POLL_SECONDS)
        self.over |= bool(head) and not head.startswith(self._launch.encode())
