"""Backpressure. A volunteer takes a ticket from a list before it plays a report."""

import secrets
import time

PATIENCE_SECONDS = 15.0  # before a taken ticket is written off
ON_OFFER = 4  # in the list at a time


class Credits:
    """Keeps as many tickets out as it takes to feed the learner, and no more."""

    def __init__(self, most: int) -> None:
        self._most = max(most, 2)
        self._window = 2
        self._offered: list[bytes] = []
        self._taken: dict[bytes, float] = {}

    def answered(self, ticket: bytes, backlog: float) -> None:
        self._taken.pop(ticket, None)
        if ticket in self._offered:
            self._offered.remove(ticket)
        if backlog > 1.5:
            self._window = max(self._window - 1, 2)

    def top_up(self, left: int, backlog: float) -> list[bytes]:
        """New tickets for a list that holds `left`. `backlog` is the iterations waiting."""
        now, gone = time.monotonic(), max(len(self._offered) - left, 0)
        self._taken |= dict.fromkeys(self._offered[:gone], now)
        self._taken = {t: at for t, at in self._taken.items() if now - at < PATIENCE_SECONDS}
        del self._offered[:gone]
        if not left and backlog < 1:  # volunteers may be waiting, and so may the learner
            self._window = min(self._window + 1, self._most)
        room = min(self._window - len(self._taken), max(ON_OFFER, self._window // 4)) - left
        new = [secrets.token_bytes(8) for _ in range(room if backlog < 2 else 0)]
        self._offered += new
        return new
