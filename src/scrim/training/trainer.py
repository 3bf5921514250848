"""The training loop. `train`, `distill` and each member of a population run this one."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from scrim.callback import Callback
from scrim.config.schema import Config
from scrim.league.plan import Matchmaker
from scrim.storage.files import Held
from scrim.training.fast_path import FastPath
from scrim.training.learner import Learner
from scrim.training.progress import Progress
from scrim.training.update import Steering, Update
from scrim.usercode.imports import user_code_errors
from scrim.workers.queue import Rollouts
from scrim.workers.sampler import Sampler

POLL_SECONDS = 0.2


class Bottleneck(NamedTuple):
    cause: str
    advice: str


class TrainerCallback(Callback[Update]):
    """A `scrim.Callback` that sees the trainer too. They are stopped in reverse order."""

    def on_start(self, trainer: "Trainer") -> None:
        pass

    def on_update(self, update: Update) -> None:
        pass

    def on_tick(self, trainer: "Trainer") -> None:
        """After each update, and several times a second while none comes."""

    def on_change(self, trainer: "Trainer", config: Config) -> None:
        """The settings have changed."""

    def on_stop(self, trainer: "Trainer") -> None:
        """However training ends."""


@dataclass
class Trainer:
    learners: Mapping[str, Learner]
    sampler: Sampler
    league: Matchmaker
    callbacks: Sequence[Callback[Update]]
    progress: Progress
    steering: Steering | None = None
    paused: bool = False
    stop_requested: bool = False
    bottleneck: Bottleneck | None = None

    def run(self) -> None:
        """Trains until a limit or a callback says stop."""
        with contextlib.ExitStack() as stack:
            for callback in self._followers:
                callback.on_start(self)
                stack.callback(callback.on_stop, self)
            path = FastPath(self.learners, self.sampler)
            path.prove()
            self._publish(*self.learners.values())
            stack.enter_context(self.sampler.running(self.steps))
            stack.enter_context(self._saving_on_exit())
            while not self.should_stop():
                if rollouts := self._next_batch():
                    self._update(rollouts, path.check(rollouts))
                self.progress.tick(self.paused)
                for callback in self._followers:
                    callback.on_tick(self)

    @property
    def steps(self) -> int:
        """Of all learners. Schedules go by it."""
        return sum(learner.steps for learner in self.learners.values())

    def should_stop(self) -> bool:
        return self.stop_requested or self.progress.seconds_left == 0

    def configure(self, config: Config) -> None:
        """Takes up new settings between two updates, once the league has."""
        for learner in self.learners.values():
            learner.configure(config)
        self.sampler.configure(config)
        for callback in self._followers:
            callback.on_change(self, config)
        self._publish()

    def save(self) -> None:
        """A file that another program holds does not keep the others from being saved."""
        saves: list[Callable[[], None]]
        saves = [partial(own.save, self.progress.seconds) for own in self.learners.values()]
        held = []
        with self.progress.timing("saving"):
            for save in [*saves, self._save_league]:
                try:
                    save()
                except Held as error:
                    held.append(error)
        if held:
            raise held[0]

    @property
    def _followers(self) -> list[TrainerCallback]:
        return [callback for callback in self.callbacks if isinstance(callback, TrainerCallback)]

    def _tell_of_update(self, learner: Learner, metrics: dict[str, float]) -> None:
        for callback in self.callbacks:
            name, ours = type(callback).__name__, isinstance(callback, TrainerCallback)
            with contextlib.nullcontext() if ours else user_code_errors(f"The callback {name}"):
                callback.on_update(Update(name, learner, metrics, self.steps, self.steering))

    def _save_league(self) -> None:
        self.league.record(self.sampler.results())
        self.league.save()

    @contextlib.contextmanager
    def _saving_on_exit(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with contextlib.suppress(Exception):  # the first failure is the one to report
                weights = [own.weights().arrays.values() for own in self.learners.values()]
                if all(np.isfinite(array).all() for arrays in weights for array in arrays):
                    self.save()
            raise
        self.save()

    def _next_batch(self) -> Rollouts | None:
        if self.paused:  # the workers stop by themselves once the queue is full
            time.sleep(POLL_SECONDS)
            return None
        with self.progress.timing("waiting"):
            return self.sampler.next_batch(POLL_SECONDS)

    def _update(self, rollouts: Rollouts, checks: dict[str, float]) -> None:
        learner = self.learners[rollouts.learner]
        if not rollouts.segments:  # all were played wrongly, and a new version marks the later ones
            learner.ppo.updates += 1
            self._publish(learner)
            return
        metrics = learner.update(rollouts, self.steps) | checks
        metrics |= self._update_league(learner)
        self._publish(learner)
        metrics = self.progress.record(learner, rollouts.steps, self.steps) | metrics
        self._tell_of_update(learner, metrics)

    def _update_league(self, learner: Learner) -> dict[str, float]:
        with self.progress.timing("league"):
            self.league.record(self.sampler.results())
            return self.league.on_update(learner.name, learner.ppo.updates, learner.policy())

    def _publish(self, *learners: Learner) -> None:
        with self.progress.timing("league"):
            weights = {own.name: own.weights(self.sampler.needs_weights) for own in learners}
            # Learners share their matches, so the first one sets the pace of the drills.
            pace = dict(next(iter(self.learners.values())).curriculum.difficulties)
            self.sampler.publish(
                weights, self.steps, replace(self.league.plan(), difficulties=pace)
            )
