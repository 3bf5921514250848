"""Opens a sweep. Every one of its runs is made and checked before any is trained."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from scrim.callbacks.evaluation import yardstick_downloads
from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.hardware import machine
from scrim.hardware.cuda import cuda_support
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.runs.request import Request
from scrim.runs.restore import prepare
from scrim.runs.setup import open_run
from scrim.storage.files import UNFINISHED, clear_unfinished, write_atomically
from scrim.storage.folders import RunFolder
from scrim.storage.formats import FORMATS, require_known_format
from scrim.storage.lock import is_locked, locked
from scrim.sweep.plan import Plan, SweepFolder, SweepRequest, Trial, digest_of
from scrim.sweep.variants import BASE
from scrim.usercode.data import find_file
from scrim.workers.sizing import spare_workers

IN_THE_BASE = "settings in its base file"
MEASURED = ("share", "best_", "measured_", "rating/", "uncertainty/")  # how these metrics begin


@contextlib.contextmanager
def open_sweep(request: SweepRequest) -> Iterator[Plan]:
    """The plan of a new sweep or of an unfinished one, with its folder locked."""
    folder = request.folder
    lock, new = RunFolder(folder.path), not folder.path.exists()
    if not (new or folder.plan.exists() or _is_unused(folder)):
        raise UserError(f"{folder.path} is in use, and holds no sweep. Choose another --out.")
    try:
        with locked(lock):
            yield _resumed(request) if folder.plan.exists() else _begun(request)
    finally:
        if new and not folder.plan.exists() and not is_locked(lock):
            shutil.rmtree(folder.path, ignore_errors=True)


def read_plan(folder: SweepFolder) -> Plan:
    try:
        table = json.loads(folder.plan.read_bytes())
        require_known_format(folder.plan, "sweep", table.pop("format"))
        return Plan(**table)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{folder.plan} cannot be read: {error}.") from error


def _is_unused(folder: SweepFolder) -> bool:
    """Whether it has nothing, or only what a sweep leaves that is killed as it opens."""
    left = {RunFolder(folder.path).lock, folder.unchecked}
    return folder.path.is_dir() and all(
        path in left or path.name.endswith(UNFINISHED) for path in folder.path.iterdir()
    )


def _asked(request: SweepRequest) -> dict[str, object]:
    terms = {
        "base": request.base,
        IN_THE_BASE: Request(request.base).user_files,
        "--set": request.changes,
        "variants": request.variants,
        "--seeds": request.seeds,
        "--from": request.start_from,
        "--steps": request.steps,
        "--minutes": request.minutes,
        "--against": request.against,
        "--mode": request.mode,
        "--points": request.points,
    }
    return dict(json.loads(json.dumps(terms, default=str)))


def _resumed(request: SweepRequest) -> Plan:
    folder, plan = request.folder, read_plan(request.folder)
    asked = _asked(request)
    then = {IN_THE_BASE: asked[IN_THE_BASE]} | plan.asked  # an earlier release did not keep those
    changed = [key for key, value in asked.items() if value != then.get(key)]
    if changed := changed + ["--jobs"] * (request.jobs not in (None, plan.jobs)):
        raise UserError(
            f"{folder.path} holds a sweep with other {', '.join(changed)}. To resume it, give the "
            "same command as before. For a new sweep, choose another --out."
        )
    plan.require_same_data()
    if folder.unchecked.exists():
        folder.unchecked.rename(folder.runs)
    return plan


def _begun(request: SweepRequest) -> Plan:
    folder = request.folder
    shutil.rmtree(folder.unchecked, ignore_errors=True)
    clear_unfinished(folder.path)
    try:
        plan = _opened(request)
    except BaseException:
        shutil.rmtree(folder.unchecked, ignore_errors=True)
        raise
    table = {"format": FORMATS["sweep"], **asdict(plan)}
    write_atomically(folder.plan, json.dumps(table, indent=1).encode())
    folder.unchecked.rename(folder.runs)
    return plan


def _opened(request: SweepRequest) -> Plan:
    folder, configs, data = request.folder, dict[str, Config](), dict[str, str]()
    for variant in request.variants:
        trial = Trial(variant, request.seeds[0])
        with _about(variant):
            own = request.run_request(trial, folder.unchecked / trial.name, measured=True)
            configs[variant] = prepare(own, lambda _: None).config
            data |= {str(path): digest_of(path) for path in _data_of(configs[variant])}
        if variant != BASE and configs[variant] == configs[BASE]:
            raise UserError(f"The variant {variant} has the same settings as the base.")
    measured = any(map(_steers_by_measurements, configs.values()))
    jobs, config_dir = _jobs(request, configs), own.config_dir
    yardsticks = list(dict.fromkeys(request.against)) or _yardsticks_of(configs[BASE])
    players = [resolve_player(spec, config_dir) for spec in yardsticks]
    ages, mode, base = set[int](), request.mode, list[LoadedPlayer]()
    for trial in request.trials:
        own = request.run_request(trial, folder.unchecked / trial.name, measured, one_core=jobs > 1)
        with _about(trial.variant), open_run(own, lambda _: None) as run:
            ages.add(run.history.layers.clock.age)
            player = LoadedPlayer(trial.variant, next(iter(run.learners.values())).policy())
            rivals = [player] if base else [player, *players]
            mode = MatchConfig.choose([*base, *rivals], mode, None, "auto", 0.0).mode
            base = base or [player]
    if len(ages) > 1:
        raise UserError(
            f"{request.start_from} changed while the runs were made from it. Stop its training, "
            "or name one of its checkpoints."
        )
    assert mode
    return Plan(
        _asked(request),
        list(request.variants),
        request.seeds,
        0,
        request.steps,
        request.minutes,
        yardsticks,
        str(Path(config_dir).resolve()),
        mode,
        request.points,
        jobs,
        data,
    )


@contextlib.contextmanager
def _about(variant: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        if variant == BASE:
            raise
        raise UserError(f"The variant {variant}: {error}") from error


def _data_of(config: Config) -> list[Path]:
    return [find_file(name).resolve() for name in config.files]


def _steers_by_measurements(config: Config) -> bool:
    """A callback may."""
    awaited = [stage.condition.metric.lower() for stage in config.stages.values()]
    return bool(config.callbacks) or any(metric.startswith(MEASURED) for metric in awaited)


def _yardsticks_of(config: Config) -> list[str]:
    fetched = [name for name, own in yardstick_downloads(config).items() if own.is_cached()]
    return list(dict.fromkeys([*config.league.yardsticks, *fetched]))


def _jobs(request: SweepRequest, configs: dict[str, Config]) -> int:
    """Runs at once. Several get a core each, and one alone gets the whole machine."""
    learners = [own for config in configs.values() for own in config.each_learner().values()]
    wants_more = any(config.workers.count not in ("auto", 0) for config in configs.values()) or any(
        own.ppo.threads not in ("auto", 1) for own in learners
    )
    if request.jobs is None:
        on_gpu = any(own.ppo.device != "cpu" for own in learners) and cuda_support().usable
        # With many more cores than runs, each run is quicker with all of them in turn.
        few = 2 * len(request.trials) <= machine.cores()
        return 1 if wants_more or on_gpu or few else min(spare_workers(0), len(request.trials))
    if request.jobs > 1 and wants_more:
        raise UserError(
            "With --jobs above 1, each run has one core. Leave out workers.count and ppo.threads, "
            "or use --jobs 1."
        )
    return min(request.jobs, len(request.trials))
