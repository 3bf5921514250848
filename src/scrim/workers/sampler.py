"""Whoever plays for a run: this process, worker processes, volunteers, or the last two."""

import contextlib
from collections.abc import Callable, Iterator

from scrim.training.setup import Run
from scrim.workers.pool import QueueSource, WorkerPool
from scrim.workers.queue import ExperienceQueue, Rollouts
from scrim.workers.redis.address import Server
from scrim.workers.redis.sampler import RedisSampler
from scrim.workers.worker import Worker, WorkerConfig


class Sampler:
    def __init__(
        self, run: Run, queue: ExperienceQueue, server: Server | None, log: Callable[[str], None]
    ):
        self._run = run
        self._queue = queue
        self._server = server
        self._log = log
        self._in_process: Worker | None = None

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        run, queue = self._run, self._queue
        post = WorkerConfig(run.config, run.sizes.seats, run.folder.pool)
        seed = [run.config.seed, run.steps]  # a resumed run must not replay its first episodes
        self._introduce()
        with contextlib.ExitStack() as stack:
            if self._server:
                host = RedisSampler(
                    self._server, queue, run.folder, run.config, run.sizes, self._credit, self._log
                )
                stack.callback(host.close)
            if run.sizes.workers:
                stack.callback(
                    WorkerPool(QueueSource(queue), post, run.sizes, seed, self._log).close
                )
            elif not self._server:
                self._in_process = Worker(post, seed)
            yield

    def take(self, timeout: float) -> Rollouts | None:
        """The next iteration, or None if it is not there after a short while."""
        if not self._in_process:
            return self._queue.take(timeout)
        if not (iteration := self._queue.take(0)) and (order := self._queue.order(0)):
            self._queue.deliver(order, self._in_process.fill(order))
        return iteration

    def _credit(self, name: str) -> int:
        return sum(learner.contributors[name] for learner in self._run.learners.values())

    def _introduce(self) -> None:
        first, sizes = next(iter(self._run.learners.values())), self._run.sizes
        several, ranks = sizes.workers > 1, first.ppo.ranks
        who = f"{sizes.workers} worker{'s' * several}" if sizes.workers else "This process"
        playing = f"{who} playing {sizes.seats} seats{' each' * several}"
        if self._server and not sizes.workers:
            playing = "No local workers"
        shared = f", in {ranks.count} processes" if ranks and ranks.count > 1 else ""
        self._log(first.game.describe())
        self._log(f"{playing}; learning on {first.ppo.device}{shared}.")
        if self._server:
            self._log(f"Taking volunteers at {self._server.label}")
