"""The lag-bounded queue between the learner and its workers.

It asks only for what will be trained on in time, so workers wait instead of playing for nothing.
"""

import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrim.league.plan import MatchmakingPlan, MatchResults
from scrim.rollouts.segment import Segment
from scrim.workers.messages import RolloutRequest, RolloutResult, Weights
from scrim.workers.stats import LOCAL, WorkerStats

GRACE_SECONDS = 2.0  # how long an update waits for segments that it alone can still use


@dataclass
class Rollouts:
    learner: str
    segments: list[Segment]
    credits: Counter[str]  # its steps, by contributor
    lag: float  # their mean age, in updates
    dropped: int  # steps that came too late, since the last iteration
    local: list[Segment] = field(default_factory=list)  # those that this machine played

    @property
    def steps(self) -> int:
        return self.credits.total()


@dataclass
class _Waiting:
    segments: list[
        Segment
    ]  # of one request. They stay together, as they hold the modes in their shares
    worker: str
    max_lag: int

    @property
    def steps(self) -> int:
        return sum(segment.steps for segment in self.segments)

    @property
    def version(self) -> int:
        return min(segment.version for segment in self.segments)

    @property
    def last_version(self) -> int:
        """Of the learner, that may still train on it."""
        return self.version + self.max_lag


@dataclass
class _Queue:
    iteration_steps: int
    expected: float  # steps in a result
    waiting: list[_Waiting] = field(default_factory=list)
    training: bool = False
    dropped: int = 0
    ready_since: float | None = None

    @property
    def steps(self) -> int:
        return sum(item.steps for item in self.waiting)


class ExperienceQueue:
    """Safe to use from several threads."""

    def __init__(self, iteration_steps: Mapping[str, int], result_steps: int, max_lag: int) -> None:
        self.worker_stats = WorkerStats()
        self._queues = {name: _Queue(size, result_steps) for name, size in iteration_steps.items()}
        self._max_lag = max_lag
        self._current = RolloutRequest(0, {}, MatchmakingPlan())
        self._results = MatchResults()
        self._open: set[RolloutRequest] = set()
        self._failure: Exception | None = None
        self._changed = threading.Condition()

    @property
    def current(self) -> RolloutRequest:
        """What a request given now would hold. It is a new object after each update."""
        return self._current

    @property
    def iteration_steps(self) -> int:
        """Of all learners."""
        return sum(queue.iteration_steps for queue in self._queues.values())

    def resize(self, iteration_steps: Mapping[str, int]) -> None:
        with self._changed:
            for learner, steps in iteration_steps.items():
                self._queues[learner].iteration_steps = steps

    def publish(
        self,
        weights: Mapping[str, Weights],
        steps: int,
        plan: MatchmakingPlan,
        settings: dict[str, Any] | None = None,
    ) -> None:
        """Ends the updates of these learners. Requests carry the weights from now on."""
        with self._changed:
            every = {**self._current.weights, **weights}
            self._current = RolloutRequest(steps, every, plan, settings)
            for learner in weights:
                self._queues[learner].training = False
                self._drop_stale(learner)
            self._changed.notify_all()

    def results(self) -> MatchResults:
        """What has been reported since the last call."""
        with self._changed:
            results, self._results = self._results, MatchResults()
            return results

    def next_request(self, timeout: float) -> RolloutRequest | None:
        """A request, as soon as there is room for its steps. Each must be answered by `deliver`."""
        with self._changed:
            if not self._changed.wait_for(self._has_room, timeout):
                return None
            self._open.add(request := RolloutRequest(**vars(self._current)))
            return request

    def deliver(self, request: RolloutRequest, results: Sequence[RolloutResult]) -> None:
        """Answers a request; with no results if the worker failed."""
        with self._changed:
            self._open.remove(request)
            for name in {name for result in results for name in result.segments}:
                queue, steps = self._queues[name], sum(r.segments[name].steps for r in results)
                queue.expected += (steps - queue.expected) / 4
            self.receive(results, LOCAL, self._max_lag)

    def receive(self, results: Sequence[RolloutResult], worker: str, max_lag: int) -> None:
        with self._changed:
            for result in results:
                self._results.extend(result.results)
            for name, queue in self._queues.items():
                own = (result.segments.get(name) for result in results)
                if segments := [segment for segment in own if segment and segment.steps]:
                    queue.waiting.append(_Waiting(segments, worker, max_lag))
                    self._drop_stale(name)
            self._changed.notify_all()

    def remote_backlog(self) -> float:
        """How many iterations of volunteers' steps are waiting, for the learner that has most."""
        with self._changed:
            return max(
                sum(item.steps for item in queue.waiting if item.worker != LOCAL)
                / queue.iteration_steps
                for queue in self._queues.values()
            )

    def fail(self, failure: Exception) -> None:
        """Makes `take` raise this."""
        with self._changed:
            self._failure = failure
            self._changed.notify_all()

    def take(self, timeout: float) -> Rollouts | None:
        """Begins the update of a learner that has an iteration's steps."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._ready(), timeout)
            if self._failure:
                raise self._failure
            return self._begin(name) if (name := self._ready()) else None

    def _begin(self, learner: str) -> Rollouts:
        queue, version = self._queues[learner], self._version(learner)
        rollouts = Rollouts(learner, [], Counter(), 0.0, queue.dropped)
        # First what no later update could use, and then the oldest.
        queue.waiting.sort(key=lambda item: (item.last_version > version, item.version))
        while queue.waiting and (
            rollouts.steps < queue.iteration_steps or queue.waiting[0].last_version == version
        ):
            item = queue.waiting.pop(0)
            steps, lag = item.steps, version - item.version
            rollouts.segments += item.segments
            rollouts.local += item.segments if item.worker == LOCAL else []
            rollouts.credits[item.worker] += steps
            rollouts.lag += (lag - rollouts.lag) * steps / rollouts.steps
            with self.worker_stats.account(item.worker) as account:
                account.lag += (lag - account.lag) / (4 if account.trained else 1)
                account.trained += steps
        queue.training, queue.dropped, queue.ready_since = True, 0, None
        return rollouts

    def _version(self, learner: str) -> int:
        return self._current.weights[learner].version

    def _has_room(self) -> bool:
        return all(
            queue.steps + len(self._open) * queue.expected
            < queue.iteration_steps * (self._max_lag + 1 - queue.training)
            for queue in self._queues.values()
        )

    def _ready(self) -> str | None:
        now, ready = time.monotonic(), {}
        for name, queue in self._queues.items():
            if queue.steps >= queue.iteration_steps:
                queue.ready_since = queue.ready_since or now
                expiring = self._version(name) - self._max_lag
                late = any(request.weights[name].version == expiring for request in self._open)
                if not late or now - queue.ready_since > GRACE_SECONDS:
                    ready[name] = queue.steps / queue.iteration_steps
        return max(ready, key=ready.__getitem__, default=None)

    def _drop_stale(self, learner: str) -> None:
        queue, version = self._queues[learner], self._version(learner)
        for item in queue.waiting:
            if item.last_version < version:
                queue.dropped += item.steps
                with self.worker_stats.account(item.worker) as account:
                    account.dropped += item.steps
        queue.waiting = [item for item in queue.waiting if item.last_version >= version]
