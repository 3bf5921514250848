"""A volunteer's connection to one launch of a learner: it downloads weights and uploads results."""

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
HEARTBEAT_SECONDS = 2.0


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
        self.redis = server.connect()
        self.threads = threads = RedisThreads(server, self.fail)
        self.uploader = Uploader(server, self.redis, name, manifest.stream_length, workers, threads)
        self.failure: Exception | None = None
        self.superseded = False  # another launch has begun
        self.stats: dict[str, Any] = {}  # the learner's, of this volunteer
        self.request: RolloutRequest | None = None  # the newest
        self.weights_used = threading.Event()  # the newest weights have been put to use
        self.weights_used.set()
        self._name = name
        self._launch = manifest.launch
        self._head = b""  # the launch and a serial number, which tell when weights are new
        threads.repeat(self._heartbeat, log)
        threads.repeat(self._download_weights)

    def close(self) -> None:
        self.threads.close()
        self.redis.close()

    def send(self, credit: bytes, result: bytes) -> None:
        """Call `uploader.reserve` first."""
        self.uploader.send(bytes.fromhex(self._launch), credit, result)

    def fail(self, failure: Exception) -> None:
        self.failure = failure

    def _heartbeat(self) -> None:
        down = self.server.down
        self.uploader.post()
        row, banned = self.redis.hmget(down("stats"), self._name, f"\0{self._name.casefold()}")
        if banned:
            raise UserError(f"The owner of this run has banned the name {self._name}.")
        self.stats = json.loads(row) if row else {}
        self.threads.closing.wait(HEARTBEAT_SECONDS)

    def _download_weights(self) -> None:
        down = self.server.down
        # Weights that nobody plays with would only clog the link.
        wanted = self.weights_used.wait(HEARTBEAT_SECONDS)
        head = self.redis.get(down("head"))
        if head and wanted and head != self._head:
            head, data = self.redis.mget(down("head"), down("request"))
            if head and data and head.startswith(self._launch.encode()):
                self.weights_used.clear()
                self._head, self.request = head, RolloutRequest.decode(data)
        else:
            time.sleep(POLL_SECONDS)
        self.superseded |= bool(head) and not head.startswith(self._launch.encode())
