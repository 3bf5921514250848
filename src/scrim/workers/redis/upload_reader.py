"""Reads the volunteers' uploads into the queue, and hands out credits for more."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.workers.queue import ExperienceQueue
from scrim.workers.redis.address import Server
from scrim.workers.redis.chunks import Reassembler, Refused, worker_name
from scrim.workers.redis.credits import Credits
from scrim.workers.redis.reward_check import RewardCheck, WrongRewards
from scrim.workers.redis.validation import UploadValidator
from scrim.workers.sizing import Sizes

IDLE_SECONDS = 0.025
CREDIT_SECONDS = 60
MOST_TOLD = 100  # names
NAMELESS = "(no name)"


class UploadReader:
    def __init__(
        self,
        server: Server,
        queue: ExperienceQueue,
        config: Config,
        sizes: Sizes,
        launch: bytes,
        log: Callable[[str], None] = print,
    ):
        self.banned: set[str] = set()
        self.validator = UploadValidator(config, sizes.seats, sizes.result_bytes)
        self.rewards = RewardCheck(config, has_workers=bool(sizes.workers))
        self._server = server
        self._queue = queue
        self._log = log
        self._told: set[str] = set()
        self._max_lag = config.remote.max_lag
        self._sizes = sizes
        self._room = room = config.remote.queue_mb << 20
        self._reassembler = Reassembler(launch, self.validator.most_bytes, room)
        self._credits = Credits(self._most_credits())

    def configure(self, config: Config) -> None:
        self.validator.allow(config)
        self.rewards.configure(config)
        self._reassembler.upload_bytes = self.validator.most_bytes

    def step(self, client: Any) -> None:
        server, self._credits.most = self._server, self._most_credits()
        # Taken whole and deleted, so there is no cursor for a wiped server or an odd id to upset.
        pipeline = client.pipeline().xrange(server.uploads).delete(server.uploads)
        entries, _, left = pipeline.llen(server.credits).execute()
        if new := self._credits.top_up(left, self._queue.remote_backlog()):
            pipeline = client.pipeline().rpush(server.credits, *new)
            pipeline.expire(server.credits, CREDIT_SECONDS).execute()
        for _, fields in entries:
            self.take(fields)
        if not entries:
            time.sleep(IDLE_SECONDS)

    def take(self, fields: Mapping[bytes, bytes]) -> None:
        """One entry of the stream: a name, and a chunk unless it is only a heartbeat."""
        try:
            name = worker_name(fields.get(b"name", b"")[:256].decode())
        except (UserError, UnicodeDecodeError):
            name = NAMELESS
        if name.casefold() in self.banned:
            return
        with self._queue.worker_stats.account(name) as account:
            account.seen = time.monotonic()
        try:
            if name == NAMELESS:
                raise Refused("no proper name")
            if b"chunk" in fields and (upload := self._reassembler.add(name, fields[b"chunk"])):
                self._admit(name, *upload)
        except Refused as refusal:
            with self._queue.worker_stats.account(name) as account:
                account.refused += 1
                account.last_refusal = str(refusal)
            if (
                isinstance(refusal, WrongRewards)
                and name not in self._told
                and len(self._told) < MOST_TOLD
            ):
                self._told.add(name)
                self._log(f"Not training on what {name} sends: it has {refusal}.")

    def _most_credits(self) -> int:
        """Half the lag that is allowed goes to steps that are on their way."""
        in_time = self._queue.iteration_steps * self._max_lag // (2 * self._sizes.result_steps)
        return min(in_time, self._room // self._sizes.result_bytes)

    def _admit(self, name: str, credit: bytes, data: bytes) -> None:
        self._credits.answered(credit, backlog := self._queue.remote_backlog())
        if backlog > self._max_lag + 2:  # it could only be dropped
            raise Refused("more than was asked for")
        results = self.validator.validate(data)
        if not self.rewards.admits(name, results):
            return
        with self._queue.worker_stats.account(name) as account:
            account.received(sum(result.steps for result in results), len(data))
        self._queue.receive(results, name, self._max_lag)
