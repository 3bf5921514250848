"""Opens a run: starts, branches or resumes its learners, and its league.

Every refusal comes before the first write.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scrim.callback import Callback
from scrim.callbacks.loggers.relay import require_clients
from scrim.config.layers import Layers
from scrim.config.schema import Config
from scrim.config.validation import check
from scrim.config.writing import as_toml
from scrim.errors import UserError
from scrim.league.league import League
from scrim.runs.compatibility import tell_changes
from scrim.runs.league_setup import open_league
from scrim.runs.own_code import keep_code, tell_code
from scrim.runs.request import Request
from scrim.runs.restore import prepare
from scrim.runs.try_out import try_out
from scrim.storage.bundle import Bundle
from scrim.storage.changes import ChangeLog
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.files import clear_unfinished, write_atomically
from scrim.storage.folders import ONLY_LEARNER, LearnerFolder, PopulationFolder, RunFolder
from scrim.storage.lock import locked
from scrim.storage.pool import Pool
from scrim.training.history import History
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
        if not _has_checkpoints(folder):
            _require_room(folder, begun=is_run)
        config, learners, layers, saved = prepare(request, log)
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
            age = f", which has trained for {layers.clock.age:,} steps" * bool(origin)
            log(f"Starting {folder.path}{origin}{age}.")
        tell_code(folder, saved.metadata.get("code", {}) if saved else {}, log)
        if not is_run:
            held.enter_context(locked(folder))
        clear_unfinished(folder.path)
        write_atomically(folder.config, as_toml(config).encode())
        keep_code(request, config.files)
        history = _open_history(folder, config, layers, learners, saved)
        for learner in learners.values():
            learner.history = history
            learner.save(learner.seconds)
        league = open_league(config, pool, learners, newcomers, log)
        league.save()
        yield Run(folder, config, sizes, learners, league, history, callbacks)


def _own_callback(reference: str) -> Callback:
    found = load(reference)
    with user_code_errors(f"The callback {reference}"):
        callback = found() if isinstance(found, type) else found
    if not isinstance(callback, Callback):
        raise UserError(f"callbacks: {reference} must be a subclass of scrim.Callback.")
    return callback


def _open_history(
    folder: RunFolder,
    config: Config,
    layers: Layers,
    learners: dict[str, Learner],
    saved: Bundle | None,
) -> History:
    log, then = ChangeLog(folder.changes), saved.metadata if saved else {}
    log.go_back(then.get("changes", 0))
    history = History(log, layers, config, then.get("notes", {}))
    if saved and (before := check(then["config"], "The checkpoint's settings")) != config:
        history.announced = before
        steps = {name: learner.steps for name, learner in learners.items()}
        history.record(config, "the run was resumed", steps, then["seconds"])
        for learner in learners.values():
            learner.configure(config)  # so that the new layers get a checkpoint
    return history


def _has_checkpoints(folder: RunFolder) -> bool:
    return any(Checkpoints(folder.learner(n).checkpoints).paths() for n in folder.learners())


def _require_room(folder: RunFolder, begun: bool) -> None:
    """A launch that has `begun` there and was killed may have left its first files."""
    if folder.path.exists() and not folder.path.is_dir():
        raise UserError(f"{folder.path} is a file. --out names the run's folder.")
    learners = [folder.learner(ONLY_LEARNER), *map(LearnerFolder, folder.path.glob("learners/*"))]
    first = [folder.config, folder.beside, folder.paths, folder.status, folder.changes, folder.pool]
    first += [path for own in learners for path in (own.policy, own.metrics)]
    for path in [*(() if begun else first), *(own.best for own in learners)]:
        if path.exists():
            raise UserError(
                f"{folder.path} is not a run, and a run there would overwrite {path.name}. "
                "Choose another --out."
            )
