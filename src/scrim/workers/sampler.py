"""Samplers: where the trainer gets its experience."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from scrim.config.schema import Config
from scrim.config.tables import Table
from scrim.league.plan import MatchmakingPlan, MatchResults
from scrim.storage.folders import RunFolder
from scrim.workers.messages import RolloutRequest, RolloutResult, Weights, decode_results
from scrim.workers.queue import ExperienceQueue, Rollouts
from scrim.workers.redis.address import Server
from scrim.workers.redis.sampler import RedisSampler
from scrim.workers.sizing import Sizes
from scrim.workers.worker import Worker, WorkerConfig, start_workers


class Sampler(ABC):
    runs_inference = False  # for its workers, in this process

    def __init__(self, config: Config, sizes: Sizes, pool: Path) -> None:
        self._config = config
        self._sizes = sizes
        self._worker_config = WorkerConfig(config, sizes.seats, pool)
        self._learners = config.each_learner()
        self._changed_settings: Table | None = None
        self._queue = ExperienceQueue(
            self._iterations(0), sizes.result_steps, config.workers.max_lag
        )
        self.worker_stats = self._queue.worker_stats

    @property
    def needs_weights(self) -> bool:
        """Whether `publish` must be given the weights as arrays, and not their version alone."""
        return True

    @abstractmethod
    def running(self, steps: int) -> contextlib.AbstractContextManager[None]:
        """`steps` seeds the play, so that a resumed run does not replay its first episodes."""

    def next_batch(self, timeout: float) -> Rollouts | None:
        """The steps for one learner's update, or None if they are not there after a short while."""
        return self._queue.take(timeout)

    def publish(self, weights: Mapping[str, Weights], steps: int, plan: MatchmakingPlan) -> None:
        """Ends the updates of these learners. Play goes on with their new weights."""
        self._queue.resize(self._iterations(steps))
        self._queue.publish(weights, steps, plan, self._changed_settings)

    def configure(self, config: Config) -> None:
        """Workers get these settings with the next plan that is published."""
        self._learners, self._changed_settings = config.each_learner(), config.for_volunteers()

    def leave_inference_to_workers(self) -> None:
        """From the next `publish` on."""
        self.runs_inference = False

    def results(self) -> MatchResults:
        """Of the episodes and rated games that have ended since the last call."""
        return self._queue.results()

    def _iterations(self, steps: int) -> dict[str, int]:
        return {name: own.ppo.iteration_at(steps) for name, own in self._learners.items()}


class InProcessSampler(Sampler):
    """Plays in the learner's own process, where a seed decides everything."""

    @contextlib.contextmanager
    def running(self, steps: int) -> Iterator[None]:
        self._worker = Worker(self._worker_config, [self._config.seed, steps])
        yield

    def next_batch(self, timeout: float) -> Rollouts | None:
        if not (rollouts := self._queue.take(0)) and (request := self._queue.next_request(0)):
            self._queue.deliver(request, self._worker.collect(request))
        return rollouts


@dataclass(frozen=True)
class Volunteers:
    server: Server
    folder: RunFolder
    credit: Callable[[str], int]  # the steps that a name has given to the run


class ProcessSampler(Sampler):
    """Plays in worker processes on this machine, on volunteers' machines, or both."""

    def __init__(
        self,
        config: Config,
        sizes: Sizes,
        pool: Path,
        volunteers: Volunteers | None,
        log: Callable[[str], None],
    ) -> None:
        super().__init__(config, sizes, pool)
        self._volunteers = volunteers
        self._log = log
        self._redis: RedisSampler | None = None

    def configure(self, config: Config) -> None:
        if self._redis:
            self._redis.configure(config)
        super().configure(config)

    @contextlib.contextmanager
    def running(self, steps: int) -> Iterator[None]:
        config, sizes, log = self._config, self._sizes, self._log
        with contextlib.ExitStack() as stack:
            if own := self._volunteers:
                self._redis = RedisSampler(
                    own.server, self._queue, own.folder, config, sizes, own.credit, log
                )
                stack.callback(self._redis.close)
            with self._local_workers([config.seed, steps]):
                yield

    def _local_workers(self, seed: list[int]) -> contextlib.AbstractContextManager[object]:
        pool = start_workers(self, self._worker_config, self._sizes, seed, self._log)
        return contextlib.closing(pool)

    # The workers' source of requests.

    def next_request(self, timeout: float) -> RolloutRequest | None:
        return self._queue.next_request(timeout)

    def deliver(self, request: RolloutRequest, answer: bytes | None) -> None:
        self._deliver(request, decode_results(answer) if answer else [])

    def _deliver(self, request: RolloutRequest, results: list[RolloutResult]) -> None:
        if self._redis:
            self._redis.note_local(results)
        self._queue.deliver(request, results)

    def fail(self, failure: Exception) -> None:
        self._queue.fail(failure)
