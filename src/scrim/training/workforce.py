"""Whoever plays for a run: this process, worker processes, volunteers, or the last two."""

import contextlib
from collections.abc import Callable, Iterator

from scrim.training.setup import Run
from scrim.workers.pool import AtTheDesk, Processes
from scrim.workers.queue import Desk, Iteration
from scrim.workers.redis.address import Server
from scrim.workers.redis.sampler import Host
from scrim.workers.worker import Post, Worker


class Workforce:
    def __init__(self, run: Run, desk: Desk, server: Server | None, say: Callable[[str], None]):
        self._run = run
        self._desk = desk
        self._server = server
        self._say = say
        self._in_process: Worker | None = None

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        run, desk = self._run, self._desk
        post = Post(run.config, run.sizes.seats, run.folder.pool)
        seed = [run.config.seed, run.steps]  # a resumed run must not replay its first episodes
        self._introduce()
        with contextlib.ExitStack() as stack:
            if self._server:
                host = Host(
                    self._server, desk, run.folder, run.config, run.sizes, self._credit, self._say
                )
                stack.callback(host.close)
            if run.sizes.workers:
                stack.callback(Processes(AtTheDesk(desk), post, run.sizes, seed, self._say).close)
            elif not self._server:
                self._in_process = Worker(post, seed)
            yield

    def take(self, timeout: float) -> Iteration | None:
        """The next iteration, or None if it is not there after a short while."""
        if not self._in_process:
            return self._desk.take(timeout)
        if not (iteration := self._desk.take(0)) and (order := self._desk.order(0)):
            self._desk.deliver(order, self._in_process.fill(order))
        return iteration

    def _credit(self, name: str) -> int:
        return sum(trainee.contributors[name] for trainee in self._run.trainees.values())

    def _introduce(self) -> None:
        first, sizes = next(iter(self._run.trainees.values())), self._run.sizes
        several, ranks = sizes.workers > 1, first.learner.ranks
        who = f"{sizes.workers} worker{'s' * several}" if sizes.workers else "This process"
        playing = f"{who} playing {sizes.seats} seats{' each' * several}"
        if self._server and not sizes.workers:
            playing = "No local workers"
        shared = f", in {ranks.count} processes" if ranks and ranks.count > 1 else ""
        self._say(first.game.describe())
        self._say(f"{playing}; learning on {first.learner.device}{shared}.")
        if self._server:
            self._say(f"Taking volunteers at {self._server.label}")
