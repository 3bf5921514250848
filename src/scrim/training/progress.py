"""Training time, speed and the goal of this launch."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scrim.errors import UserError

if TYPE_CHECKING:
    from scrim.training.learner import Learner

PARTS = ("waiting", "league", "saving")  # of the learner's time, beside learning
SPEED_WINDOW = 10.0  # seconds


@dataclass(frozen=True)
class Limits:
    steps: int | None = None  # of the run in all
    minutes: float | None = None  # of this launch

    def __post_init__(self) -> None:
        for name, value in (("steps", self.steps), ("minutes", self.minutes)):
            if value is not None and not (math.isfinite(value) and value >= 0):
                raise UserError(f"--{name} must be 0 or more, not {value}.")


class Progress:
    def __init__(self, steps: int, seconds: float, limits: Limits) -> None:
        self.steps = steps
        self.seconds = self._launch_seconds = seconds  # of training in all; pauses do not count
        self.limits = limits
        self._last_tick = time.monotonic()
        self._marks: deque[tuple[float, int]] = deque()
        self._updated_at: dict[str, float] = {}  # by learner
        self._spent = dict.fromkeys(PARTS, 0.0)  # since the last update

    def tick(self, paused: bool = False) -> None:
        now = time.monotonic()
        self.seconds += 0 if paused else now - self._last_tick
        self._last_tick = now

    @contextlib.contextmanager
    def timing(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._spent[part] += time.perf_counter() - started

    def record(self, learner: "Learner", new_steps: int, run_steps: int) -> dict[str, float]:
        """Counts an update, and gives its metrics of progress and time."""
        self._reach(run_steps)
        took = self.seconds - self._updated_at.get(learner.name, self._launch_seconds)
        self._updated_at[learner.name] = self.seconds
        spent, self._spent = self._spent, dict.fromkeys(PARTS, 0.0)
        return {
            "steps": learner.steps,
            "seconds": self.seconds,
            "updates": learner.ppo.updates,
            "steps_per_second": new_steps / max(took, 1e-9),
        } | {f"seconds/{part}": seconds for part, seconds in spent.items()}

    def _reach(self, steps: int) -> None:
        self.tick()
        self.steps = steps
        self._marks.append((self.seconds, steps))
        while len(self._marks) > 2 and self._marks[1][0] < self.seconds - SPEED_WINDOW:
            self._marks.popleft()

    @property
    def speed(self) -> float | None:
        """Steps a second of late."""
        if len(self._marks) < 2:
            return None
        (then, before), (now, after) = self._marks[0], self._marks[-1]
        return (after - before) / max(now - then, 1e-9)

    @property
    def seconds_left(self) -> float | None:
        left = []
        if self.limits.minutes is not None:
            left.append(self.limits.minutes * 60 - (self.seconds - self._launch_seconds))
        if self.limits.steps is not None and self.steps >= self.limits.steps:
            left.append(0)
        elif self.limits.steps is not None and self.speed:
            left.append((self.limits.steps - self.steps) / self.speed)
        return max(min(left), 0) if left else None
