"""The learner's end of the exchange: it hands out orders and queues what comes back.

It orders only what will be trained on in time, so workers wait instead of playing for nothing.
"""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from scrim.exchange.messages import Order, Report, Weights
from scrim.league.briefing import Briefing, News
from scrim.rollouts.segment import Segment

GRACE_SECONDS = 2.0  # how long an update waits for segments that it alone can still use


@dataclass
class Iteration:
    learner: str
    segments: list[Segment]
    lag: float  # the mean age of its steps, in updates
    dropped: int  # steps that came too late, since the last iteration

    @property
    def steps(self) -> int:
        return sum(segment.steps for segment in self.segments)


@dataclass
class _Queue:
    iteration_steps: int
    expected: float  # steps in a report
    segments: list[Segment] = field(default_factory=list)
    training: bool = False
    dropped: int = 0
    ready_since: float | None = None

    @property
    def steps(self) -> int:
        return sum(segment.steps for segment in self.segments)


class Desk:
    """Safe to use from several threads."""

    def __init__(self, iteration_steps: Mapping[str, int], report_steps: int, max_lag: int) -> None:
        self._queues = {name: _Queue(size, report_steps) for name, size in iteration_steps.items()}
        self._max_lag = max_lag
        self._weights: dict[str, Weights] = {}
        self._steps = 0
        self._briefing = Briefing()
        self._news = News()
        self._open: set[Order] = set()
        self._failure: Exception | None = None
        self._changed = threading.Condition()

    def publish(self, learner: str, weights: Weights, steps: int) -> None:
        """Ends a learner's update. Orders carry these weights from now on."""
        with self._changed:
            self._weights = self._weights | {learner: weights}
            self._steps = steps
            self._queues[learner].training = False
            self._drop_stale(learner)
            self._changed.notify_all()

    def brief(self, briefing: Briefing) -> None:
        with self._changed:
            self._briefing = briefing

    def news(self) -> News:
        """What has been reported since the last call."""
        with self._changed:
            news, self._news = self._news, News()
            return news

    def order(self, timeout: float) -> Order | None:
        """An order, as soon as there is room for its steps. Each must be answered by `deliver`."""
        with self._changed:
            if not self._changed.wait_for(self._has_room, timeout):
                return None
            self._open.add(order := Order(self._steps, self._weights, self._briefing))
            return order

    def deliver(self, order: Order, report: Report) -> None:
        """Answers an order; with an empty report if the worker failed."""
        with self._changed:
            self._open.remove(order)
            self._news.extend(report.news)
            for name, segment in report.segments.items():
                queue = self._queues[name]
                queue.expected += (segment.steps - queue.expected) / 4
                if segment.steps:
                    queue.segments.append(segment)
                self._drop_stale(name)
            self._changed.notify_all()

    def fail(self, failure: Exception) -> None:
        """Makes `take` raise this."""
        with self._changed:
            self._failure = failure
            self._changed.notify_all()

    def take(self, timeout: float) -> Iteration | None:
        """Begins the update of a learner that has an iteration's steps."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._ready(), timeout)
            if self._failure:
                raise self._failure
            if not (name := self._ready()):
                return None
            queue, version = self._queues[name], self._weights[name].version
            waiting, taken, steps = sorted(queue.segments, key=lambda s: s.version), [], 0
            while waiting and (
                steps < queue.iteration_steps or self._expiring(name, waiting[0].version)
            ):
                taken.append(waiting.pop(0))
                steps += taken[-1].steps
            lag = sum((version - segment.version) * segment.steps for segment in taken) / steps
            iteration = Iteration(name, taken, lag, queue.dropped)
            queue.segments, queue.training = waiting, True
            queue.dropped, queue.ready_since = 0, None
            return iteration

    def _has_room(self) -> bool:
        return len(self._weights) == len(self._queues) and all(
            queue.steps + len(self._open) * queue.expected
            < queue.iteration_steps * (self._max_lag + 1 - queue.training)
            for queue in self._queues.values()
        )

    def _ready(self) -> str | None:
        now, ready = time.monotonic(), {}
        for name, queue in self._queues.items():
            if queue.steps >= queue.iteration_steps:
                queue.ready_since = queue.ready_since or now
                late = any(
                    self._expiring(name, order.weights[name].version) for order in self._open
                )
                if not late or now - queue.ready_since > GRACE_SECONDS:
                    ready[name] = queue.steps / queue.iteration_steps
        return max(ready, key=ready.__getitem__, default=None)

    def _expiring(self, learner: str, version: int) -> bool:
        """Whether the coming update is the last that may use this version."""
        return self._weights[learner].version - version == self._max_lag

    def _drop_stale(self, learner: str) -> None:
        queue, oldest = self._queues[learner], self._weights[learner].version - self._max_lag
        queue.dropped += sum(s.steps for s in queue.segments if s.version < oldest)
        queue.segments = [segment for segment in queue.segments if segment.version >= oldest]
