"""`scrim train` and `scrim distill`: opens a run, and puts a trainer together for it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from scrim.algorithms.distributed import joined
from scrim.callback import Callback
from scrim.callbacks.basic import CheckpointCallback, ControlsCallback, StatusCallback, status_of
from scrim.callbacks.bottleneck import BottleneckCallback
from scrim.callbacks.collapse import CollapseCallback
from scrim.callbacks.console import StatusPanel
from scrim.callbacks.controls import Controls, listening
from scrim.callbacks.editing import EditCallback
from scrim.callbacks.evaluation import EvaluationCallback
from scrim.callbacks.live_settings import LiveSettings
from scrim.callbacks.loggers.callback import LoggerCallback
from scrim.callbacks.stages import StageCallback
from scrim.callbacks.summary import ConsoleCallback
from scrim.hardware.machine import one_thread
from scrim.runs.request import Request
from scrim.runs.setup import Run, open_run
from scrim.runs.try_out import try_change
from scrim.training.progress import Limits, Progress
from scrim.training.status import publish_status
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update
from scrim.usercode.imports import look_in
from scrim.workers.inference.sampler import LearnerInferenceSampler
from scrim.workers.redis.address import Server
from scrim.workers.sampler import InProcessSampler, ProcessSampler, Sampler, Volunteers
from scrim.workers.sizing import LANES


def train(
    request: Request,
    limits: Limits,
    opened: Callable[[], None] = lambda: None,
    callbacks: Sequence[TrainerCallback] = (),
) -> dict[str, Any]:
    """Trains until a limit or the user says stop, saves, and gives the run's status.

    `opened` is called once the run is on disk, in the one process that owns it.
    """
    with one_thread(), joined() as ranks:
        if ranks and ranks.rank:
            look_in(request.config_dir)  # for the user's own network
            ranks.follow()
            return {}
        panel = StatusPanel(keys="p pause · s save · q save and quit")
        with listening() as controls, open_run(request, panel.log) as run:
            for learner in run.learners.values():
                learner.ppo.ranks, learner.ppo.device.warn = ranks, panel.log
            seconds = max(learner.seconds for learner in run.learners.values())
            trial = partial(try_change, request, run.config, run.league)
            settings = LiveSettings(run.config, run.history, run.league, trial, panel.log)
            trainer = Trainer(
                run.learners,
                _sampler(run, request.server, panel.log),
                run.league,
                [*_callbacks(run, request, settings, controls, panel), *callbacks],
                Progress(run.steps, seconds, limits),
                settings,
            )
            opened()
            if not trainer.should_stop():
                _introduce(run, request.server, panel.log)
                with panel.running():
                    trainer.run()
            elif limits.steps and run.steps >= limits.steps:
                panel.log(f"The run has reached --steps {limits.steps:,}. Raise that to train on.")
            panel.log(f"Saved {run.folder.path} at {run.steps:,} steps.")
            publish_status(run.folder, status := status_of(trainer))
            return status | {"running": False, "workers": {}}


def _sampler(run: Run, server: Server | None, log: Callable[[str], None]) -> Sampler:
    if not (run.sizes.workers or server):
        return InProcessSampler(run.config, run.sizes, run.folder.pool)

    def credit(name: str) -> int:
        return sum(learner.contributors[name] for learner in run.learners.values())

    volunteers = Volunteers(server, run.folder, credit) if server else None
    if not run.sizes.learner_inference:
        return ProcessSampler(run.config, run.sizes, run.folder.pool, volunteers, log)
    actors = {name: learner.ppo.actor for name, learner in run.learners.items()}
    device = next(iter(run.learners.values())).ppo.device
    return LearnerInferenceSampler(
        run.config, run.sizes, run.folder.pool, volunteers, log, actors, device
    )


def _callbacks(
    run: Run, request: Request, settings: LiveSettings, controls: Controls, panel: StatusPanel
) -> list[Callback[Update]]:
    """Those that add metrics come before those that show them."""
    workers = max(run.sizes.workers, request.server is not None)
    return [
        settings,
        EvaluationCallback(run.config, run.league.pool, workers, run.history.notes, panel.log),
        *run.callbacks,
        StageCallback(settings, panel.log),
        EditCallback(settings, run.folder.config, request.source_file, request.files, panel.log),
        LoggerCallback(run.config, run.folder.path.resolve().name, panel.log),
        ControlsCallback(controls, panel.log),
        CollapseCallback(run.folder, run.history.log, panel.log),
        CheckpointCallback(run.config.checkpoints.every_seconds, panel.log),
        BottleneckCallback(run.sizes, panel.log),
        StatusCallback(run.folder),
        ConsoleCallback(str(run.folder.path), panel, controls),
    ]


def _introduce(run: Run, server: Server | None, log: Callable[[str], None]) -> None:
    first, sizes = next(iter(run.learners.values())), run.sizes
    several, ranks = sizes.workers > 1, first.ppo.ranks
    who = f"{sizes.workers} worker{'s' * several}" if sizes.workers else "This process"
    playing = f"{who} playing {sizes.seats} seats{' each' * several}"
    if sizes.learner_inference:
        playing = f"{who} playing {LANES} batches of {sizes.seats} seats{' each' * several}"
    if server and not sizes.workers:
        playing = "No local workers"
    shared = f", in {ranks.count} processes" if ranks and ranks.count > 1 else ""
    log(first.game.describe())
    work = "inference and learning" if sizes.learner_inference else "learning"
    log(f"{playing}; {work} on {first.ppo.device}{shared}.")
    if first.ppo.device.problem:
        log(first.ppo.device.problem)
    if server:
        log(f"Taking volunteers at {server.label}")
