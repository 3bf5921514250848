"""The learner's reading of the uploads, and its issue of tickets."""

import time
from collections.abc import Mapping
from typing import Any

from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.workers.queue import ExperienceQueue
from scrim.workers.redis.address import Server
from scrim.workers.redis.chunks import Assembly, Refused, worker_name
from scrim.workers.redis.credits import Credits
from scrim.workers.redis.validation import UploadValidator
from scrim.workers.sizing import Sizes

IDLE_SECONDS = 0.025
TICKET_SECONDS = 60
NAMELESS = "(no name)"


class UploadReader:
    def __init__(
        self, server: Server, queue: ExperienceQueue, config: Config, sizes: Sizes, launch: bytes
    ):
        self.banned: set[str] = set()
        self.validator = UploadValidator(config, sizes.seats, sizes.report_bytes)
        self._server = server
        self._queue = queue
        self._max_lag = config.remote.max_lag
        room = config.remote.queue_mb << 20
        self._assembly = Assembly(launch, self.validator.most_bytes, room)
        iteration = sum(own.ppo.iteration_steps for own in config.each_learner().values())
        # Half the lag that is allowed goes to steps that are on their way.
        in_time = iteration * self._max_lag // (2 * sizes.report_steps)
        self._tickets = Credits(min(in_time, room // sizes.report_bytes))

    def step(self, client: Any) -> None:
        server = self._server
        # Taken whole and deleted, so there is no cursor for a wiped server or an odd id to upset.
        reading = client.pipeline().xrange(server.uploads).delete(server.uploads)
        entries, _, left = reading.llen(server.tickets).execute()
        if new := self._tickets.top_up(left, self._queue.remote_backlog()):
            offering = client.pipeline().rpush(server.tickets, *new)
            offering.expire(server.tickets, TICKET_SECONDS).execute()
        for _, fields in entries:
            self.take(fields)
        if not entries:
            time.sleep(IDLE_SECONDS)

    def take(self, fields: Mapping[bytes, bytes]) -> None:
        """One entry of the stream: a name, and a parcel unless it is only a sign of life."""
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
            if b"parcel" in fields and (upload := self._assembly.add(name, fields[b"parcel"])):
                self._admit(name, *upload)
        except Refused as refusal:
            with self._queue.worker_stats.account(name) as account:
                account.refused += 1
                account.last_refusal = str(refusal)

    def _admit(self, name: str, ticket: bytes, data: bytes) -> None:
        self._tickets.answered(ticket, backlog := self._queue.remote_backlog())
        if backlog > self._max_lag + 2:  # it could only be dropped
            raise Refused("more than was asked for")
        report = self.validator.report(data)
        with self._queue.worker_stats.account(name) as account:
            account.received(report.steps, len(data))
        self._queue.receive(report, name, self._max_lag)
