"""The training loop."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from scrim.algorithms.distributed import joined
from scrim.errors import ScrimError
from scrim.hardware.threads import one_thread
from scrim.training.console import Display
from scrim.training.controls import Controls, listening
from scrim.training.learner import Learner
from scrim.training.metrics import Metrics
from scrim.training.progress import Limits, Progress
from scrim.training.request import Request
from scrim.training.setup import Run, open_run
from scrim.training.status import publish_status, summarise
from scrim.training.summary import ConsoleSummary
from scrim.usercode.imports import look_in
from scrim.workers.queue import ExperienceQueue, Rollouts
from scrim.workers.redis.address import Server
from scrim.workers.sampler import Sampler

POLL_SECONDS = 0.2
STATUS_SECONDS = 1.0


def train(
    request: Request, limits: Limits, opened: Callable[[], None] = lambda: None
) -> dict[str, Any]:
    """Trains until a limit or the user says stop, saves, and gives the run's status.

    `opened` is called once the run is on disk, in the one process that owns it.
    """
    with one_thread(), joined() as ranks:
        if ranks and ranks.rank:
            look_in(request.config_dir)  # for the user's own network
            ranks.follow()
            return {}
        display = Display(keys="p pause · s save · q save and quit")
        with listening() as controls, open_run(request, display.log) as run:
            for learner in run.learners.values():
                learner.ppo.ranks = ranks
            with contextlib.closing(Metrics(run, display.log)) as metrics:
                opened()
                return Training(run, limits, controls, display, metrics).run(request.server)


class Training:
    def __init__(
        self, run: Run, limits: Limits, controls: Controls, display: Display, metrics: Metrics
    ) -> None:
        self._run = run
        self._controls = controls
        self._display = display
        learners = run.learners.values()
        self._progress = Progress(run.steps, max(t.seconds for t in learners), limits)
        self._metrics = metrics
        sizes = {name: own.ppo.iteration_steps for name, own in run.config.each_learner().items()}
        self._queue = ExperienceQueue(sizes, run.sizes.report_steps, run.config.workers.max_lag)
        self._queue.publish({t.name: t.weights() for t in learners}, run.steps, run.league.plan())
        self._headlines = ConsoleSummary(
            self._progress, self._queue.worker_stats, len(learners) > 1
        )
        self._saved_at = self._idle_since = self._progress.seconds
        self._updated_at = dict.fromkeys(run.learners, self._progress.seconds)
        self._save_seconds = 0.0
        self._status_at = -STATUS_SECONDS

    def run(self, server: Server | None) -> dict[str, Any]:
        sampler = Sampler(self._run, self._queue, server, self._display.log)
        if self._progress.seconds_left != 0:
            with sampler.working(), self._display.running():
                while not self._controls.quit and self._progress.seconds_left != 0:
                    self._turn(sampler)
                self._save()
            self._display.log_rows(self._headlines.rows())
        self._display.log(f"Saved {self._run.folder.path} at {self._run.steps:,} steps.")
        publish_status(self._run.folder, status := self._status())
        return status | {"running": False, "workers": {}}

    def _turn(self, workers: Sampler) -> None:
        controls, progress = self._controls, self._progress
        self._report()
        if controls.paused:  # the workers stop by themselves once the desk is full
            time.sleep(POLL_SECONDS)
        elif rollouts := self._take(workers):
            self._update(rollouts)
        progress.tick(controls.paused)
        controls.poll()
        due = progress.seconds - self._saved_at >= self._run.config.checkpoints.every_seconds
        if controls.save or due or any(t.at_milestone for t in self._run.learners.values()):
            self._save()
        if controls.save:
            controls.save = False
            self._display.log(f"Saved at {self._run.steps:,} steps.")

    def _take(self, workers: Sampler) -> Rollouts | None:
        try:
            return workers.take(POLL_SECONDS)
        except Exception:
            with contextlib.suppress(ScrimError):
                self._save()  # play has failed, but the learner is sound
            raise

    def _update(self, rollouts: Rollouts) -> None:
        learner, progress = self._run.learners[rollouts.learner], self._progress
        progress.tick()
        waited = progress.seconds - self._idle_since - self._save_seconds
        metrics = learner.train(rollouts, self._run.steps)
        metrics |= self._tend_league_and_publish(learner)
        progress.reach(self._run.steps)
        took = max(progress.seconds - self._updated_at[learner.name], 1e-9)
        counters = {
            "steps": learner.steps,
            "seconds": progress.seconds,
            "updates": learner.ppo.updates,
            "steps_per_second": rollouts.steps / took,
        }
        metrics |= {"seconds/waiting": max(waited, 0), "seconds/saving": self._save_seconds}
        self._metrics.write(learner.name, counters | metrics)
        self._headlines.record(learner.name, metrics)
        if metrics["skipped_batches"]:
            self._display.log(
                f"Skipped {metrics['skipped_batches']} batches: the loss was not finite."
            )
        self._updated_at[learner.name] = self._idle_since = progress.seconds
        self._save_seconds = 0.0

    def _tend_league_and_publish(self, learner: Learner) -> dict[str, float]:
        league, every = self._run.league, self._run.config.league.pool_every
        started = time.perf_counter()
        league.record(self._queue.news())
        if every and learner.ppo.updates % every == 0:
            league.join(league.pool.add_copy(learner.name, learner.policy().bundle()))
        self._queue.publish({learner.name: learner.weights()}, self._run.steps, league.plan())
        return league.metrics(learner.name) | {"seconds/league": time.perf_counter() - started}

    def _save(self) -> None:
        started = time.monotonic()
        for learner in self._run.learners.values():
            learner.save(self._progress.seconds)
        self._run.league.record(self._queue.news())
        self._run.league.save()
        self._saved_at = self._progress.seconds
        self._save_seconds += time.monotonic() - started

    def _report(self) -> None:
        self._display.show(str(self._run.folder.path), self._headlines.rows(), self._controls)
        if time.monotonic() - self._status_at >= STATUS_SECONDS:
            self._status_at = time.monotonic()
            publish_status(self._run.folder, self._status())

    def _status(self) -> dict[str, Any]:
        seconds = self._progress.seconds
        status = summarise({n: t.counters(seconds) for n, t in self._run.learners.items()})
        return status | {"workers": self._queue.worker_stats.connected()}
