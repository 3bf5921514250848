"""Opens a run: starts, branches or resumes its learners, and its league.

Every refusal comes before the first write.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scrim.config.schema import Config
from scrim.config.seats import require_every_seat_filled
from scrim.config.writing import as_toml
from scrim.errors import UserError
from scrim.league.league import League
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.files import clear_unfinished, write_atomically
from scrim.storage.folders import PopulationFolder, RunFolder
from scrim.storage.lock import locked
from scrim.storage.pool import Pool
from scrim.training.compatibility import tell_changes, tell_unseen_cars
from scrim.training.dry_run import dry_run, needs_dry_run
from scrim.training.league_setup import find_newcomers, open_league
from scrim.training.learner import Learner
from scrim.training.loggers.relay import require_clients
from scrim.training.own_code import keep_code, tell_code
from scrim.training.request import Request
from scrim.training.restore import prepare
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
        require_every_seat_filled(config)
        require_clients(config.metrics)
        if needs_dry_run(config):
            dry_run(config)
        pool = Pool(folder.pool)
        newcomers = find_newcomers(config, pool, request.config_dir)
        on_gpu = all(learner.ppo.device.cuda for learner in learners.values())
        sizes = choose_sizes(config, "cuda" if on_gpu else "cpu")
        if request.server:
            read_bans(folder.bans)
            claim(request.server, folder, config)
        if saved:
            log(f"Resuming {folder.path} at {sum(t.steps for t in learners.values()):,} steps.")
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
        keep_code(request, config.game.files)
        for learner in learners.values():
            learner.save(learner.seconds)
        league = open_league(config, pool, learners, newcomers, log)
        league.save()
        yield Run(folder, config, sizes, learners, league)


def _has_checkpoints(folder: RunFolder) -> bool:
    return any(Checkpoints(folder.learner(n).checkpoints).paths() for n in folder.learners())


def _require_room(folder: RunFolder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise UserError(f"{folder.path} is a file. --out names the run's folder.")
    files = folder.learner(folder.learners()[0])
    for path in (folder.config, folder.status, files.policy, files.metrics, folder.pool):
        if path.exists():
            raise UserError(
                f"{folder.path} is not a run, and a run there would overwrite {path.name}. "
                "Choose another --out."
            )
