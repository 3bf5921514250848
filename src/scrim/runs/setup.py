"""Opens a run: starts, branches or resumes its learners, and its league.

Every refusal comes before the first write.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scrim.callback import Callback
from scrim.callbacks.loggers.relay import require_clients
from scrim.config.schema import Config
from scrim.config.seats import require_every_seat_filled
from scrim.config.validation import check
from scrim.config.writing import as_toml
from scrim.errors import UserError
from scrim.league.league import League
from scrim.players.loaded import LoadedPlayer
from scrim.runs.compatibility import tell_changes, tell_unseen_cars
from scrim.runs.dry_run import dry_run, needs_dry_run
from scrim.runs.history import History
from scrim.runs.league_setup import about, find_newcomers, open_league
from scrim.runs.own_code import keep_code, tell_code
from scrim.runs.request import Request
from scrim.runs.restore import prepare
from scrim.storage.bundle import Bundle
from scrim.storage.changes import ChangeLog
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.files import clear_unfinished, write_atomically
from scrim.storage.folders import PopulationFolder, RunFolder
from scrim.storage.lock import locked
from scrim.storage.pool import Pool
from scrim.training.learner import Learner
from scrim.usercode.imports import load, user_code_errors
from scrim.workers.redis.bans import read_bans
from scrim.workers.redis.sampler import claim
from scrim.workers.sizing import Sizes, choose_sizes


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    sizes: Sizes
    learners: dict[str, Learner]
    league: League
    history: History
    callbacks: list[Callback]  # the user's

    @property
    def steps(self) -> int:
        return sum(learner.steps for learner in self.learners.values())


@contextlib.contextmanager
def open_run(request: Request, log: Callable[[str], None]) -> Iterator[Run]:
    """The run, locked and with a checkpoint on disk."""
    folder = request.folder
    if request.reset_steps and request.start_from is None:
        raise UserError("--reset-steps goes with --from.")
    if PopulationFolder(folder.path).rounds.exists():
        raise UserError(
            f"{folder.path} holds a population. Go on with `scrim population`, or choose another "
            "--out."
        )
    with contextlib.ExitStack() as held:
        is_run = folder.lock.exists() or _has_checkpoints(folder)
        if is_run:
            held.enter_context(locked(folder))
        else:
            _require_room(folder)
        config, learners, saved = prepare(request, log)
        require_clients(config.metrics)
        callbacks = [*map(_own_callback, config.callbacks), *request.callbacks]
        pool, steps = Pool(folder.pool), sum(learner.steps for learner in learners.values())
        newcomers = try_out(config, pool, request.config_dir)
        on_gpu = all(learner.ppo.device.cuda for learner in learners.values())
        sizes = choose_sizes(config, "cuda" if on_gpu else "cpu", steps)
        if request.server:
            read_bans(folder.bans)
            claim(request.server, folder, config)
        if saved:
            log(f"Resuming {folder.path} at {steps:,} steps.")
            tell_changes(saved.metadata["config"], config, log)
        else:
            origin = f" from {request.start_from}" if request.start_from else ""
            log(f"Starting {folder.path}{origin}.")
        tell_code(folder, saved.metadata.get("code", {}) if saved else {}, log)
        tell_unseen_cars(config, log)
        if not is_run:
            held.enter_context(locked(folder))
        clear_unfinished(folder.path)
        write_atomically(folder.config, as_toml(config).encode())
        keep_code(request, config.files)
        history = _open_history(request, config, learners, saved)
        for learner in learners.values():
            learner.history = history.metadata
            learner.save(learner.seconds)
        league = open_league(config, pool, learners, newcomers, log)
        league.save()
        yield Run(folder, config, sizes, learners, league, history, callbacks)


def try_out(config: Config, pool: Pool, config_dir: Path) -> list[LoadedPlayer]:
    """Refuses what would fail, now or in a later stage. Gives the players that the pool lacks."""
    newcomers = []
    for name, stage in zip(["", *config.stages_ahead], config.now_and_ahead(), strict=True):
        with about(f"The stage {name}") if name else contextlib.nullcontext():
            require_every_seat_filled(stage)
            if needs_dry_run(stage):
                dry_run(stage)
            newcomers.append(find_newcomers(stage, pool, config_dir))
    return newcomers[0]


def _own_callback(reference: str) -> Callback:
    found = load(reference)
    with user_code_errors(f"The callback {reference}"):
        callback = found() if isinstance(found, type) else found
    if not isinstance(callback, Callback):
        raise UserError(f"callbacks: {reference} must be a subclass of scrim.Callback.")
    return callback


def _open_history(
    request: Request, config: Config, learners: dict[str, Learner], saved: Bundle | None
) -> History:
    log = ChangeLog(request.folder.changes)
    log.go_back(saved.metadata.get("changes", 0) if saved else 0)
    history = History(log, request.given(config, saved), config)
    if saved and saved.metadata["config"] != config.table():
        history.announced = check(saved.metadata["config"], "The checkpoint's settings")
        history.record(config, "the run was resumed", learners, saved.metadata["seconds"])
    return history


def _has_checkpoints(folder: RunFolder) -> bool:
    return any(Checkpoints(folder.learner(n).checkpoints).paths() for n in folder.learners())


def _require_room(folder: RunFolder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise UserError(f"{folder.path} is a file. --out names the run's folder.")
    files = folder.learner(folder.learners()[0])
    for path in (
        folder.config,
        folder.status,
        folder.changes,
        files.policy,
        files.metrics,
        folder.pool,
    ):
        if path.exists():
            raise UserError(
                f"{folder.path} is not a run, and a run there would overwrite {path.name}. "
                "Choose another --out."
            )
