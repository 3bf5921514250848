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
from scrim.workers.redis.client import POLL_SECONDS, RedisClient
from scrim.workers.redis.file_cache import FileCache
from scrim.workers.redis.manifest import RunManifest
from scrim.workers.sizing import Sizes
from scrim.workers.worker import WorkerConfig, start_workers

MOST_ASKING = 4  # threads that wait for credits; one alone gets a credit a round trip
POOL_SHARE = 0.2  # of the time that the link may spend on pool players


class RemoteWorker:
    """Gives this machine's worker processes their requests. One download serves them all."""

    def __init__(
        self,
        client: RedisClient,
        manifest: RunManifest,
        config: Config,
        sizes: Sizes,
        send_states: bool,
        log: Callable[[str], None],
    ) -> None:
        self._client = client
        self._file_cache = FileCache()
        files = self._file_cache.copies(manifest.files) or {}
        self._plan: MatchmakingPlan | None = None  # one whose players are in the cache
        self._full_plan: MatchmakingPlan | None = None  # what that was made from
        self._credits = queue.Queue[bytes]()
        self._spare = threading.Semaphore(min(sizes.workers, MOST_ASKING))
        self._working: dict[RolloutRequest, bytes] = {}
        client.threads.repeat(self._download_players)
        for _ in range(min(sizes.workers, MOST_ASKING)):
            client.threads.repeat(self._take_credit)
        worker_config = WorkerConfig(
            config, sizes.seats, self._file_cache.folder, True, send_states, files
        )
        self._pool = start_workers(self, worker_config, sizes, [secrets.randbits(64)], log)

    def close(self) -> None:
        self._pool.close()

    def next_request(self, timeout: float) -> RolloutRequest | None:
        client = self._client
        if not (client.request and self._plan):
            time.sleep(timeout)
            return None
        try:
            credit = self._credits.get(timeout=timeout)
        except queue.Empty:
            return None
        self._spare.release()
        self._working[request := replace(client.request, plan=self._plan)] = credit
        client.weights_used.set()
        return request

    def deliver(self, request: RolloutRequest, result: bytes | None) -> None:
        credit = self._working.pop(request)
        if result:
            self._client.send(credit, result)
        else:
            self._client.uploader.release()

    def fail(self, failure: Exception) -> None:
        self._client.fail(failure)

    def _download_players(self) -> None:
        client, started = self._client, time.monotonic()
        if client.request and (plan := client.request.plan) is not self._full_plan:
            if ready := self._file_cache.fetch_players(plan, self._download):
                self._plan, self._full_plan = ready, plan
            else:
                client.weights_used.set()  # the plan is out of date
        busy = time.monotonic() - started
        client.threads.closing.wait(max(busy * (1 / POOL_SHARE - 1), 4 * POLL_SECONDS))

    def _download(self, digest: str) -> bytes | None:
        data: bytes | None = self._client.redis.get(self._client.server.down(digest))
        return data

    def _take_credit(self) -> None:
        if not self._spare.acquire(timeout=1):
            return
        client, taken = self._client, None
        try:
            if client.uploader.reserve(1):
                try:
                    taken = client.redis.blpop([client.server.credits], timeout=1)
                finally:
                    if not taken:
                        client.uploader.release()
        finally:
            if taken:
                self._credits.put(taken[1][:8])
            else:
                self._spare.release()
