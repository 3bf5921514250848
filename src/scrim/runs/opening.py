"""Opens a run: settles its settings, and starts, branches or resumes its learners.

Every refusal comes before the first write.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrim.base.bundle import Bundle
from scrim.base.errors import UserError
from scrim.base.files import UNFINISHED, write_atomically
from scrim.base.folder import RunFolder
from scrim.config import reading
from scrim.config.checking import check
from scrim.config.model import Config, LearnerConfig
from scrim.config.tables import Table, differences, tidy
from scrim.config.writing import as_toml, as_value
from scrim.exchange.sizing import Sizes, choose_sizes
from scrim.league.players import policy_file
from scrim.runs.checkpoints import Checkpoints
from scrim.runs.lock import locked
from scrim.runs.trainee import Trainee


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    source: str | Path | Mapping[str, Any] | None = None  # a preset, a file or a table
    out: str | Path | None = None
    assignments: Sequence[tuple[str, Any]] = ()
    start_from: str | Path | None = None
    reset_steps: bool = False

    @property
    def folder(self) -> RunFolder:
        if self.out is not None:
            return RunFolder(Path(self.out).expanduser())
        named = isinstance(self.source, str | Path) and reading.find(self.source).stem
        return RunFolder(Path("runs", named or reading.DEFAULT_PRESET))


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    config: Config
    sizes: Sizes
    trainees: dict[str, Trainee]

    @property
    def steps(self) -> int:
        return sum(trainee.steps for trainee in self.trainees.values())


@contextlib.contextmanager
def open_run(request: Request, say: Callable[[str], None]) -> Iterator[Run]:
    """The run, locked and with a checkpoint on disk."""
    folder = request.folder
    if request.reset_steps and request.start_from is None:
        raise UserError("--reset-steps goes with --from.")
    with contextlib.ExitStack() as held:
        is_run = folder.lock.exists() or _has_checkpoints(folder)
        if is_run:
            held.enter_context(locked(folder))
        else:
            _require_room(folder)
        run = _prepare(request, folder, say)
        if not is_run:
            held.enter_context(locked(folder))
        for leftover in folder.path.rglob(f".*{UNFINISHED}"):
            leftover.unlink()
        write_atomically(folder.config, as_toml(run.config).encode())
        for trainee in run.trainees.values():
            trainee.save(trainee.seconds)
        yield run


def _has_checkpoints(folder: RunFolder) -> bool:
    return any(Checkpoints(folder.learner(n).checkpoints).paths() for n in folder.learners())


def _require_room(folder: RunFolder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise UserError(f"{folder.path} is a file. --out names the run's folder.")
    files = folder.learner(folder.learners()[0])
    for path in (folder.config, folder.status, files.policy, files.metrics):
        if path.exists():
            raise UserError(
                f"{folder.path} is not a run, and a run there would overwrite {path.name}. "
                "Choose another --out."
            )


def _prepare(request: Request, folder: RunFolder, say: Callable[[str], None]) -> Run:
    stores = {name: Checkpoints(folder.learner(name).checkpoints) for name in folder.learners()}
    saved = {name: found for name, store in stores.items() if (found := store.newest(say))}
    origin = None if request.start_from is None else str(Path(request.start_from).resolve())
    if saved and origin not in (None, *(found.note["origin"] for found in saved.values())):
        raise UserError(
            f"{folder.path} already holds a run that did not start from {request.start_from}. "
            "Choose another --out, or leave out --from to go on with it."
        )
    source = None if saved or request.start_from is None else _load_source(request.start_from, say)
    config = _settle(request, folder, saved, source)
    learners = config.each_learner()
    if any(found.note["steps"] for found in saved.values()) and saved.keys() != learners.keys():
        raise UserError(
            f"{folder.path} has the learners {', '.join(saved)}, and the settings have "
            f"{', '.join(learners)}. Choose another --out."
        )
    trainees = {}
    for name, own in learners.items():
        files = folder.learner(name)
        if start := saved.get(name) or source:
            _require_fit(own, start, str(folder.path if name in saved else request.start_from))
        trainees[name] = trainee = Trainee(name, config, files)
        if name in saved:
            trainee.checkpoints = stores[name]
            trainee.resume(saved[name])
        elif files.policy.exists():
            raise UserError(
                f"{files.path} has a policy but no checkpoint, and starting again would overwrite "
                f"it. To go on from it, use another --out and --from {files.policy}."
            )
        elif source and origin:
            trainee.branch(source, origin, request.reset_steps)
    on_gpu = all(trainee.learner.device.cuda for trainee in trainees.values())
    run = Run(folder, config, choose_sizes(config, on_gpu), trainees)
    if earlier := next(iter(saved.values()), None):
        say(f"Resuming {folder.path} at {run.steps:,} steps.")
        _tell_changes(earlier.note["config"], config, say)
    else:
        say(f"Starting {folder.path}" + (f" from {request.start_from}." if source else "."))
    return run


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


def _settle(
    request: Request, folder: RunFolder, saved: Mapping[str, Bundle], source: Bundle | None
) -> Config:
    name = "Settings"
    if isinstance(request.source, Mapping):
        table = reading.extended(tidy(request.source), Path(name))
    elif request.source is not None:
        table, name = reading.read(request.source), str(request.source)
    elif folder.config.is_file():
        table, name = reading.read(folder.config), str(folder.config)
    elif saved:
        table = next(iter(saved.values())).note["config"]
    elif source:
        table = _settings_of(source)
    else:
        table = reading.read(reading.DEFAULT_PRESET)
    name += " with --set" if request.assignments and name != "Settings" else ""
    return check(reading.assigned(table, request.assignments), name)


def _settings_of(source: Bundle) -> Table:
    if source.note["kind"] == "checkpoint":
        return dict(source.note["config"])
    return reading.read(reading.DEFAULT_PRESET) | {k: source.note[k] for k in ("game", "policy")}


def _require_fit(own: LearnerConfig, saved: Bundle, where: str) -> None:
    """Refuses settings that would change the shape of the saved networks, or what they mean."""
    then = {
        "game": type(own.game).model_validate(saved.note["game"]),
        "policy": type(own.policy).model_validate(saved.note["policy"]),
    }
    keys: dict[str, Any] = {"game": set(own.game.NETWORK_KEYS), "policy": None}
    old = {part: then[part].model_dump(mode="json", include=keys[part]) for part in keys}
    new = {part: getattr(own, part).model_dump(mode="json", include=keys[part]) for part in keys}
    changed = differences(old, new)
    if saved.note["kind"] == "policy":
        changed.pop("policy.critic", None)
    if changed:
        lines = [
            f"\n  {key} is {as_value(now)}, but it was trained with {as_value(was)}"
            for key, (was, now) in changed.items()
            if was is not None and now is not None
        ]
        raise UserError(
            f"The settings do not fit the network in {where}:{''.join(lines)}\n"
            "Put them back, or train a new network in another --out."
        )


def _tell_changes(saved: Table, config: Config, say: Callable[[str], None]) -> None:
    old = check(saved, "The checkpoint's settings").model_dump(mode="json")
    for key, (was, now) in differences(old, config.model_dump(mode="json")).items():
        say(f"Changed {key}: {as_value(was)} -> {as_value(now)}")
