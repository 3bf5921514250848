"""Opens a run: starts, branches or resumes its learners, and its league.

Every refusal comes before the first write.
"""

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from scrim.base.bundle import Bundle
from scrim.base.errors import UserError
from scrim.base.files import UNFINISHED, write_atomically
from scrim.base.folder import PopulationFolder, RunFolder
from scrim.config.model import Config
from scrim.config.seats import require_every_seat_filled
from scrim.config.writing import as_toml
from scrim.exchange.remote.bans import read_bans
from scrim.exchange.remote.host import claim
from scrim.exchange.sizing import Sizes, choose_sizes
from scrim.league.league import League
from scrim.league.naming import find_entrant, policy_file
from scrim.league.pool import Pool
from scrim.runs.checkpoints import Checkpoints
from scrim.runs.fit import require_fit, tell_changes
from scrim.runs.lock import locked
from scrim.runs.recruiting import find_newcomers, open_league
from scrim.runs.rehearsal import rehearse
from scrim.runs.request import Request
from scrim.runs.sinks.relay import require_clients
from scrim.runs.trainee import Trainee


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    sizes: Sizes
    trainees: dict[str, Trainee]
    league: League

    @property
    def steps(self) -> int:
        return sum(trainee.steps for trainee in self.trainees.values())


@contextlib.contextmanager
def open_run(request: Request, say: Callable[[str], None]) -> Iterator[Run]:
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
        config, trainees, saved = _prepare(request, say)
        require_every_seat_filled(config)
        require_clients(config.metrics)
        if config.code or config.game.files:
            rehearse(config)
        pool = Pool(folder.pool)
        newcomers = find_newcomers(config, pool, request.beside)
        on_gpu = all(trainee.learner.device.cuda for trainee in trainees.values())
        sizes = choose_sizes(config, "cuda" if on_gpu else "cpu")
        if request.server:
            read_bans(folder.bans)
            claim(request.server, folder, config)
        if saved:
            say(f"Resuming {folder.path} at {sum(t.steps for t in trainees.values()):,} steps.")
            tell_changes(saved.note["config"], config, say)
        else:
            origin = f" from {request.start_from}" if request.start_from else ""
            say(f"Starting {folder.path}{origin}.")
        if not is_run:
            held.enter_context(locked(folder))
        for leftover in folder.path.rglob(f".*{UNFINISHED}"):
            leftover.unlink()
        write_atomically(folder.config, as_toml(config).encode())
        if config.code or config.game.files:
            folder.remember_beside(request.beside)
        for trainee in trainees.values():
            trainee.save(trainee.seconds)
        league = open_league(config, pool, trainees, newcomers, say)
        league.save()
        yield Run(folder, config, sizes, trainees, league)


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


def _prepare(
    request: Request, say: Callable[[str], None]
) -> tuple[Config, dict[str, Trainee], Bundle | None]:
    """The settings, the learners, and a checkpoint of the run if it has any."""
    folder = request.folder
    stores = {name: Checkpoints(folder.learner(name).checkpoints) for name in folder.learners()}
    saved = {name: found for name, store in stores.items() if (found := store.newest(say))}
    origin = None if request.start_from is None else str(Path(request.start_from).resolve())
    if saved and origin not in (None, *(found.note["origin"] for found in saved.values())):
        raise UserError(
            f"{folder.path} already holds a run that did not start from {request.start_from}. "
            "Choose another --out, or leave out --from to go on with it."
        )
    earlier = next(iter(saved.values()), None)
    # A crash may have come between the first checkpoints of two learners.
    begun = saved.keys() >= (earlier.note["config"]["learners"].keys() if earlier else {""})
    sources = {} if begun or request.start_from is None else _sources(request, say)
    forebear = None if begun else _teachers_own(request)
    config = request.settle(earlier, next(iter(sources.values()), forebear), say)
    learners = config.each_learner()
    if not saved.keys() <= learners.keys():
        raise UserError(
            f"{folder.path} has the learners {', '.join(saved)}, and the settings have "
            f"{', '.join(learners)}. Choose another --out."
        )
    trainees = {}
    for name, own in learners.items():
        files = folder.learner(name)
        trainees[name] = trainee = Trainee(name, config, files)
        if name in saved:
            require_fit(own, trainee.learner.actor, saved[name], str(files.path))
            trainee.checkpoints = stores[name]
            trainee.resume(saved[name])
        elif files.policy.exists():
            raise UserError(
                f"{files.path} has a policy but no checkpoint, and starting again would overwrite "
                f"it. To go on from it, use another --out and --from {files.policy}."
            )
        elif sources and origin:
            source, shared_by = _source_of(name, learners, sources)
            require_fit(own, trainee.learner.actor, source, str(request.start_from))
            steps = 0 if request.reset_steps else source.note["steps"] // shared_by
            trainee.branch(source, origin, steps)
        elif forebear:  # so that schedules stand where the teacher's did
            trainee.steps = forebear.note["steps"] // len(learners)
        if request.teacher:
            trainee.distil(request.teacher)
    return config, trainees, earlier


def _teachers_own(request: Request) -> Bundle | None:
    """The checkpoint or the policy file of a teacher that is a policy."""
    if not (request.teacher and find_entrant(request.teacher, request.beside).policy):
        return None
    return _load_source(request.teacher, lambda _: None)


def _sources(request: Request, say: Callable[[str], None]) -> dict[str, Bundle]:
    """What `--from` names: one player, or each learner of a run that has several."""
    if request.imported:
        return {"": request.imported}
    path = Path(spec := str(request.start_from)).expanduser()
    if path.is_dir() and len(names := RunFolder(path).learners()) > 1:
        return {name: _load_source(f"{path}@{name}", say) for name in names}
    return {"": _load_source(spec, say)}


def _source_of(
    name: str, learners: Collection[str], sources: dict[str, Bundle]
) -> tuple[Bundle, int]:
    """What a learner starts from, and how many learners share those steps."""
    if "" in sources:
        return sources[""], len(learners)
    if name not in sources:
        raise UserError(
            f"--from has the learners {', '.join(sources)}, and no {name}. Name one as RUN@NAME."
        )
    return sources[name], 1


def _load_source(spec: str | Path, say: Callable[[str], None]) -> Bundle:
    """A checkpoint where the player has one, since it has the critic too; else the policy."""
    path = policy_file(spec)
    if path != Path(spec).expanduser() and (
        found := Checkpoints(path.parent / "checkpoints").newest(say)
    ):
        return found
    source = Bundle.load(path, "checkpoint", "policy")
    if source.note["kind"] == "policy":
        say("The critic starts anew, as a policy has none. ppo.freeze_policy lets it catch up.")
    return source
