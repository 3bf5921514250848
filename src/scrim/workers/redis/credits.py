"""Flow control. A volunteer takes a credit from a list before it plays a rollout."""

import secrets
import time

TIMEOUT_SECONDS = 15.0  # before a taken credit is written off
LISTED = 4  # in the list at a time


class Credits:
    """Keeps as many credits out as it takes to feed the learner, and no more."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._window = 2
        self._listed: list[bytes] = []
        self._taken: dict[bytes, float] = {}

    def answered(self, credit: bytes, backlog: float) -> None:
        self._taken.pop(credit, None)
        if credit in self._listed:
            self._listed.remove(credit)
        if backlog > 1.5:
            self._window = max(self._window - 1, 2)

    def top_up(self, left: int, backlog: float) -> list[bytes]:
        """New credits for a list that holds `left`. `backlog` is the iterations waiting."""
        now, gone = time.monotonic(), max(len(self._listed) - left, 0)
        self._taken |= dict.fromkeys(self._listed[:gone], now)
        self._taken = {t: at for t, at in self._taken.items() if now - at < TIMEOUT_SECONDS}
        del self._listed[:gone]
        if not left and backlog < 1:  # volunteers may be waiting, and so may the learner
            self._window = min(self._window + 1, max(self.most, 2))
        room = min(self._window - len(self._taken), max(LISTED, self._window // 4)) - left
        new = [secrets.token_bytes(8) for _ in range(room if backlog < 2 else 0)]
        self._listed += new
        return new
