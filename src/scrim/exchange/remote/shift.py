"""A volunteer's work for one launch of a learner."""

import json
import queue
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scrim.base.errors import UserError
from scrim.config.model import Config
from scrim.exchange.local import Processes
from scrim.exchange.messages import Order
from scrim.exchange.remote.offer import Offer
from scrim.exchange.remote.server import Server
from scrim.exchange.remote.shelf import Shelf
from scrim.exchange.remote.threads import Errands
from scrim.exchange.remote.uplink import Uplink
from scrim.exchange.sizing import Sizes
from scrim.exchange.worker import Post
from scrim.league.briefing import Briefing

POLL_SECONDS = 0.05
PULSE_SECONDS = 2.0
MOST_ASKING = 4  # threads that wait for tickets; one alone gets a ticket a round trip
POOL_SHARE = 0.2  # of the time that the link may spend on pool players


class Shift:
    """The employer of this machine's worker processes. One download serves them all."""

    def __init__(
        self,
        server: Server,
        name: str,
        offer: Offer,
        config: Config,
        sizes: Sizes,
        send_states: bool,
        say: Callable[[str], None],
    ) -> None:
        self.failure: Exception | None = None
        self.over = False  # another launch has begun
        self.standing: dict[str, Any] = {}  # the learner's account of this volunteer
        self._server = server
        self._name = name
        self._launch = offer.launch
        self._client = server.connect()
        self._errands = errands = Errands(server, self.fail)
        self._uplink = Uplink(
            server, self._client, name, offer.stream_length, sizes.workers, errands
        )
        self._shelf = Shelf()
        files = self._shelf.copies(offer.files) or {}
        self._head = b""
        self._newest: Order | None = None
        self._briefing: Briefing | None = None  # one whose players are on the shelf
        self._stocked: Briefing | None = None  # what that was made from
        self._played = threading.Event()  # the newest weights have been put to use
        self._played.set()
        self._tickets = queue.Queue[bytes]()
        self._spare = threading.Semaphore(min(sizes.workers, MOST_ASKING))
        self._working: dict[Order, bytes] = {}
        errands.repeat(self._pulse, say)
        errands.repeat(self._download_weights)
        errands.repeat(self._download_players)
        for _ in range(min(sizes.workers, MOST_ASKING)):
            errands.repeat(self._take_ticket)
        post = Post(config, sizes.seats, self._shelf.folder, True, send_states, files)
        self._processes = Processes(self, post, sizes, [secrets.randbits(64)], say)

    def close(self) -> None:
        self._errands.close()
        self._processes.close()
        self._client.close()

    def order(self, timeout: float) -> Order | None:
        if not (self._newest and self._briefing):
            time.sleep(timeout)
            return None
        try:
            ticket = self._tickets.get(timeout=timeout)
        except queue.Empty:
            return None
        self._spare.release()
        self._working[order := replace(self._newest, briefing=self._briefing)] = ticket
        self._played.set()
        return order

    def deliver(self, order: Order, report: bytes | None) -> None:
        ticket = self._working.pop(order)
        if report:
            self._uplink.send(bytes.fromhex(self._launch), ticket, report)
        else:
            self._uplink.release()

    def fail(self, failure: Exception) -> None:
        self.failure = failure

    def _pulse(self) -> None:
        down = self._server.down
        self._uplink.post()
        row, banned = self._client.hmget(down("board"), self._name, f"\0{self._name.casefold()}")
        if banned:
            raise UserError(f"The owner of this run has banned the name {self._name}.")
        self.standing = json.loads(row) if row else {}
        self._errands.closing.wait(PULSE_SECONDS)

    def _download_weights(self) -> None:
        down = self._server.down
        # Weights that nobody plays with would only clog the link.
        wanted = self._played.wait(PULSE_SECONDS)
        head = self._client.get(down("head"))
        if head and wanted and head != self._head:
            head, data = self._client.mget(down("head"), down("order"))
            if head and data and head.startswith(self._launch.encode()):
                self._played.clear()
                self._head, self._newest = head, Order.decode(data)
        else:
            time.sleep(POLL_SECONDS)
        self.over |= bool(head) and not head.startswith(self._launch.encode())

    def _download_players(self) -> None:
        started = time.monotonic()
        if self._newest and (briefing := self._newest.briefing) is not self._stocked:
            download = lambda digest: self._client.get(self._server.down(digest))  # noqa: E731
            if ready := self._shelf.stock(briefing, download):
                self._briefing, self._stocked = ready, briefing
            else:
                self._played.set()  # the briefing is out of date
        busy = time.monotonic() - started
        self._errands.closing.wait(max(busy * (1 / POOL_SHARE - 1), 4 * POLL_SECONDS))

    def _take_ticket(self) -> None:
        if not self._spare.acquire(timeout=1):
            return
        taken = None
        try:
            if self._uplink.reserve(1):
                try:
                    taken = self._client.blpop([self._server.tickets], timeout=1)
                finally:
                    if not taken:
                        self._uplink.release()
        finally:
            if taken:
                self._tickets.put(taken[1][:8])
            else:
                self._spare.release()
