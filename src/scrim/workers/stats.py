"""What each volunteer has sent since this launch, and what became of it."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

LOCAL = "local"  # the contributor that this machine's workers count as
MAX_ACCOUNTS = 1000
GONE_AFTER = 20.0  # seconds of silence
WINDOW = 30.0  # seconds that a speed is taken over


@dataclass
class Account:
    joined: float = field(default_factory=time.monotonic)
    seen: float = field(default_factory=time.monotonic)
    arrivals: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=4096))
    steps: int = 0  # that passed the checks
    size: int = 0  # of those, in bytes
    trained: int = 0
    dropped: int = 0
    lag: float = 0.0  # in updates, of late
    refused: int = 0  # uploads
    last_refusal: str = ""

    def received(self, steps: int, size: int) -> None:
        self.arrivals.append((time.monotonic(), steps))
        self.steps += steps
        self.size += size

    def row(self, now: float) -> dict[str, Any]:
        since = max(self.joined, now - WINDOW)
        recent = sum(steps for when, steps in self.arrivals if when >= since)
        return {
            "steps_per_second": round(recent / max(now - since, 1)),
            "lag": round(self.lag, 1),
            "trained": self.trained,
            "dropped_share": round(self.dropped / max(self.trained + self.dropped, 1), 4),
            "bytes_per_step": round(self.size / max(self.steps, 1), 1),
            "refused": self.refused,
            "last_refusal": self.last_refusal,
        }


class WorkerStats:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._accounts = OrderedDict[str, Account]()
        self._lock = threading.Lock()

    @contextmanager
    def account(self, name: str) -> Iterator[Account]:
        with self._lock:
            self._accounts[name] = account = self._accounts.pop(name, None) or Account()
            if len(self._accounts) > MAX_ACCOUNTS:
                self._accounts.popitem(last=False)
            yield account

    def connected(self) -> dict[str, dict[str, Any]]:
        with self._lock:
            now = time.monotonic()
            return {
                name: account.row(now)
                for name, account in sorted(self._accounts.items())
                if name != LOCAL and now - account.seen < GONE_AFTER
            }
