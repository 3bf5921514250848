"""A volunteer's work for one launch of a learner."""

import queue
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from scrim.config.schema import Config
from scrim.league.plan import MatchmakingPlan
from scrim.workers.messages import RolloutRequest
from scrim.workers.pool import WorkerPool
from scrim.workers.redis.client import POLL_SECONDS, RedisClient
from scrim.workers.redis.file_cache import FileCache
from scrim.workers.redis.manifest import RunManifest
from scrim.workers.sizing import Sizes
from scrim.workers.worker import WorkerConfig

MOST_ASKING = 4  # threads that wait for tickets; one alone gets a ticket a round trip
POOL_SHARE = 0.2  # of the time that the link may spend on pool players


class RemoteWorker:
    """The employer of this machine's worker processes. One download serves them all."""

    def __init__(
        self,
        line: RedisClient,
        manifest: RunManifest,
        config: Config,
        sizes: Sizes,
        send_states: bool,
        log: Callable[[str], None],
    ) -> None:
        self._line = line
        self._file_cache = FileCache()
        files = self._file_cache.copies(manifest.files) or {}
        self._plan: MatchmakingPlan | None = None  # one whose players are on the shelf
        self._stocked: MatchmakingPlan | None = None  # what that was made from
        self._tickets = queue.Queue[bytes]()
        self._spare = threading.Semaphore(min(sizes.workers, MOST_ASKING))
        self._working: dict[RolloutRequest, bytes] = {}
        line.threads.repeat(self._download_players)
        for _ in range(min(sizes.workers, MOST_ASKING)):
            line.threads.repeat(self._take_ticket)
        post = WorkerConfig(config, sizes.seats, self._file_cache.folder, True, send_states, files)
        self._processes = WorkerPool(self, post, sizes, [secrets.randbits(64)], log)

    def close(self) -> None:
        self._processes.close()

    def order(self, timeout: float) -> RolloutRequest | None:
        line = self._line
        if not (line.newest and self._plan):
            time.sleep(timeout)
            return None
        try:
            ticket = self._tickets.get(timeout=timeout)
        except queue.Empty:
            return None
        self._spare.release()
        self._working[order := replace(line.newest, plan=self._plan)] = ticket
        line.played.set()
        return order

    def deliver(self, order: RolloutRequest, report: bytes | None) -> None:
        ticket = self._working.pop(order)
        if report:
            self._line.send(ticket, report)
        else:
            self._line.uplink.release()

    def fail(self, failure: Exception) -> None:
        self._line.fail(failure)

    def _download_players(self) -> None:
        line, started = self._line, time.monotonic()
        if line.newest and (plan := line.newest.plan) is not self._stocked:
            if ready := self._file_cache.stock(plan, self._download):
                self._plan, self._stocked = ready, plan
            else:
                line.played.set()  # the briefing is out of date
        busy = time.monotonic() - started
        line.threads.closing.wait(max(busy * (1 / POOL_SHARE - 1), 4 * POLL_SECONDS))

    def _download(self, digest: str) -> bytes | None:
        data: bytes | None = self._line.client.get(self._line.server.down(digest))
        return data

    def _take_ticket(self) -> None:
        if not self._spare.acquire(timeout=1):
            return
        line, taken = self._line, None
        try:
            if line.uplink.reserve(1):
                try:
                    taken = line.client.blpop([line.server.tickets], timeout=1)
                finally:
                    if not taken:
                        line.uplink.release()
        finally:
            if taken:
                self._tickets.put(taken[1][:8])
            else:
                self._spare.release()
