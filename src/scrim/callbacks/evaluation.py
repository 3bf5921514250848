"""Has a run's policies measured against its yardsticks while it trains, and keeps the best."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scrim.config.schema import Config
from scrim.config.seats import contested_modes
from scrim.errors import ScrimError
from scrim.games.registry import open_game
from scrim.hardware import machine
from scrim.league.yardsticks import SCORE, Measurement, Yardsticks
from scrim.players.loaded import LoadedPlayer
from scrim.players.resolve import resolve_player
from scrim.storage.bundle import Bundle
from scrim.storage.downloads import Download
from scrim.storage.pool import Pool
from scrim.training.learner import Learner
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update
from scrim.workers.channel import PeerFailed
from scrim.workers.process import Patience, Signals, WorkerProcess

FIRST_SECONDS = 30.0  # of a run; a shorter one starts no evaluator
TIME_SHARE = 0.04  # of the time of the cores that the run has
STEP_SECONDS = 4e-5  # what a step counts for in one process, where no clock may decide anything
NICENESS = 5  # with more, a busy machine would take many minutes over a measurement


@dataclass(frozen=True)
class Evaluator:
    """All that is needed to measure, in whichever process."""

    config: Config
    players: dict[str, Path | str]  # each yardstick's file in the pool, or else its name

    def open(self, heartbeat: Callable[[], None] = lambda: None) -> Yardsticks:
        config = self.config
        players = {
            name: LoadedPlayer.load(where, name, config.check_import)
            if isinstance(where, Path)
            else resolve_player(where)
            for name, where in self.players.items()
        }
        game, modes = open_game(config.game), list(contested_modes(config))
        return Yardsticks(
            game, players, modes, config.league.points, config.check_import, heartbeat
        )

    def serve(self, signals: Signals) -> Callable[[bytes], bytes]:
        if sys.platform != "win32":  # where a lower priority would get no time at all
            os.nice(NICENESS)
        yardsticks = self.open(signals.heartbeat)
        # Only this process and its parent read these pickles.
        return lambda request: pickle.dumps(yardsticks.measure(*pickle.loads(request)))


class EvaluationCallback(TrainerCallback):
    """Learners take turns. A result goes into the metrics of that learner's next update."""

    def __init__(
        self,
        config: Config,
        pool: Pool,
        workers: int,
        notes: dict[str, Any],
        log: Callable[[str], None],
    ) -> None:
        """With no `workers`, it measures in this process, and a seed decides everything."""
        self._config = config
        self._pool = pool
        self._notes = notes  # which checkpoints keep
        self._log = log
        self._in_process = not workers
        self._cores = min(machine.cores(), workers + 1)
        self._evaluator: Evaluator | None = None
        self._process: WorkerProcess | None = None
        self._served: Evaluator | None = None  # by that process
        self._pending: tuple[str, Future[Measurement]] | None = None
        self._turn = 0
        self._stopped = False

    def on_start(self, trainer: Trainer) -> None:
        self._trainer = trainer
        began, wait = self._clock(trainer), self._notes.get("measure_in", FIRST_SECONDS)
        self._due = began + min(wait, self._config.league.points_every_seconds)
        self._choose_evaluator()

    def on_change(self, trainer: Trainer, config: Config) -> None:
        before, self._config = self._config, config
        if config.league.points_every_seconds < before.league.points_every_seconds:
            self._due = min(self._due, self._clock(trainer) + config.league.points_every_seconds)
        if _terms(config) != _terms(before):
            self._choose_evaluator()

    def on_update(self, update: Update) -> None:
        trainer, learner = self._trainer, update.trained
        if not self._evaluator:
            return
        its_turn = learner.name == list(trainer.learners)[self._turn % len(trainer.learners)]
        if not self._pending and its_turn and self._clock(trainer) >= self._due:
            self._asked_at, self._turn = self._clock(trainer), self._turn + 1
            self._pending = learner.name, self._ask(self._evaluator, learner)
        if self._pending and self._pending[0] == learner.name and self._pending[1].done():
            update.values |= self._take(learner, self._pending[1], len(trainer.learners))
        self._notes["measure_in"] = self._due - self._clock(trainer)

    def on_stop(self, trainer: Trainer) -> None:
        self._stopped = True
        if self._process:
            self._process.kill()

    def _choose_evaluator(self) -> None:
        config = self._config
        players = self._players() if config.league.points and contested_modes(config) else {}
        self._evaluator = Evaluator(config, players) if players else None

    def _clock(self, trainer: Trainer) -> float:
        return trainer.steps * STEP_SECONDS if self._in_process else trainer.progress.seconds

    def _players(self) -> dict[str, Path | str]:
        league, players = self._config.league, dict[str, Path | str]()
        for spec in league.yardsticks:
            if member := self._pool.named(spec):
                players[member.name] = self._pool.file(member.name) if member.sha256 else spec
        for name, download in yardstick_downloads(self._config).items():
            if name not in players:
                if download.is_cached():
                    players[name] = name
                else:
                    self._log(f"To measure this run against {name} too, run: scrim fetch {name}")
        return players

    def _ask(self, evaluator: Evaluator, learner: Learner) -> Future[Measurement]:
        seed = [self._config.seed, learner.steps]
        request = learner.policy(with_critic=True).bundle(), self._best(learner), seed
        future = Future[Measurement]()
        if self._in_process:
            _settle(future, lambda: evaluator.open().measure(*request))
        else:  # pickled here, before training changes the weights
            work = partial(self._call, evaluator, pickle.dumps(request))
            threading.Thread(target=_settle, args=(future, work), daemon=True).start()
        return future

    def _call(self, evaluator: Evaluator, request: bytes) -> Measurement:
        if self._process and evaluator is not self._served:
            self._process.close()
            self._process = None
        starting, self._served = not self._process, evaluator
        patience = Patience(self._config.workers.timeout_seconds, while_busy=True)
        self._process = process = self._process or WorkerProcess(evaluator.serve, patience)
        try:
            if self._stopped:
                process.kill()
            if starting:
                process.wait_until_ready()
            measurement: Measurement = pickle.loads(process.call(request))
            return measurement
        except PeerFailed:
            self._process = None
            process.close()
            raise

    def _best(self, learner: Learner) -> Bundle | None:
        try:
            path = learner.folder.best
            return Bundle.load(path, "policy") if path.exists() else None
        except ScrimError as error:
            self._log(f"{error} The next policy that is measured takes its place.")
            return None

    def _take(
        self, learner: Learner, future: Future[Measurement], learners: int
    ) -> dict[str, float]:
        self._pending = None
        self._due = self._asked_at + self._config.league.points_every_seconds / learners
        try:
            found = future.result()
            if found.best:
                found.best.save(learner.folder.best, "policy")
        except (PeerFailed, ScrimError) as error:
            self._log(f"The points against the yardsticks failed, and training goes on. {error}")
            return {}
        cost = found.seat_steps * STEP_SECONDS if self._in_process else found.cpu_seconds
        self._due = max(self._due, self._asked_at + cost / (TIME_SHARE * self._cores))
        return _metrics(found) | {"seconds/evaluator": found.cpu_seconds}


def yardstick_downloads(config: Config) -> dict[str, Download]:
    """Of those in `league.fetched_yardsticks` that the run's game has."""
    bots = open_game(config.game).bots()
    names = (name for name in config.league.fetched_yardsticks if name in bots)
    return {name: download for name in names if (download := bots[name].download)}


def _terms(config: Config) -> object:
    league, modes = config.league, config.game.chosen_modes
    return league.yardsticks, league.fetched_yardsticks, league.points, modes


def _settle(future: Future[Measurement], work: Callable[[], Measurement]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def _metrics(found: Measurement) -> dict[str, float]:
    metrics: dict[str, float] = {"measured_steps": found.steps}
    for (name, mode), share in found.shares.items():
        if share.value is not None:
            ends = ("share", "share_low", "share_high")
            values = (share.value, share.low, share.high)
            metrics |= {f"{end}/{name}/{mode}": x for end, x in zip(ends, values, strict=True)}
    if found.best:
        metrics["best_steps"] = found.best.metadata["steps"]
        metrics["best_share"] = found.best.metadata[SCORE]
    return metrics
