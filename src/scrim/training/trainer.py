"""The training loop. `train`, `distill` and each member of a population run this one."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scrim.errors import ScrimError
from scrim.league.plan import Matchmaker
from scrim.training.learner import Learner
from scrim.training.progress import Progress
from scrim.workers.queue import Rollouts
from scrim.workers.sampler import Sampler

POLL_SECONDS = 0.2


class Callback:
    """Follows training. Callbacks are called in order, and stopped in reverse order."""

    def on_start(self, trainer: "Trainer") -> None:
        pass

    def on_update(self, trainer: "Trainer", learner: Learner, metrics: dict[str, float]) -> None:
        """What it adds to `metrics` reaches the callbacks after it."""

    def on_tick(self, trainer: "Trainer") -> None:
        """After each update, and several times a second while none comes."""

    def on_stop(self, trainer: "Trainer") -> None:
        """However training ends."""


@dataclass
class Trainer:
    learners: Mapping[str, Learner]
    sampler: Sampler
    league: Matchmaker
    callbacks: Sequence[Callback]
    progress: Progress
    paused: bool = False
    stop_requested: bool = False

    def run(self) -> None:
        """Trains until a limit or a callback says stop."""
        with contextlib.ExitStack() as stack:
            for callback in self.callbacks:
                callback.on_start(self)
                stack.callback(callback.on_stop, self)
            self._publish(*self.learners.values())
            stack.enter_context(self.sampler.running(self.steps))
            while not self.should_stop():
                if rollouts := self._next_batch():
                    learner = self.learners[rollouts.learner]
                    metrics = learner.update(rollouts, self.steps)
                    metrics |= self._update_league(learner)
                    self._publish(learner)
                    metrics = self.progress.record(learner, rollouts.steps, self.steps) | metrics
                    for callback in self.callbacks:
                        callback.on_update(self, learner, metrics)
                self.progress.tick(self.paused)
                for callback in self.callbacks:
                    callback.on_tick(self)
            self.save()

    @property
    def steps(self) -> int:
        """Of all learners. Schedules go by it."""
        return sum(learner.steps for learner in self.learners.values())

    def should_stop(self) -> bool:
        return self.stop_requested or self.progress.seconds_left == 0

    def save(self) -> None:
        with self.progress.timing("saving"):
            for learner in self.learners.values():
                learner.save(self.progress.seconds)
            self.league.record(self.sampler.results())
            self.league.save()

    def _next_batch(self) -> Rollouts | None:
        if self.paused:  # the workers stop by themselves once the queue is full
            time.sleep(POLL_SECONDS)
            return None
        try:
            with self.progress.timing("waiting"):
                return self.sampler.next_batch(POLL_SECONDS)
        except Exception:
            with contextlib.suppress(ScrimError):
                self.save()  # play has failed, but the learners are sound
            raise

    def _update_league(self, learner: Learner) -> dict[str, float]:
        with self.progress.timing("league"):
            self.league.record(self.sampler.results())
            return self.league.on_update(learner.name, learner.ppo.updates, learner.policy())

    def _publish(self, *learners: Learner) -> None:
        with self.progress.timing("league"):
            weights = {learner.name: learner.weights() for learner in learners}
            self.sampler.publish(weights, self.steps, self.league.plan())
