"""Takes a run back to an earlier checkpoint. Nothing is deleted, and it needs no PyTorch."""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scrim.callbacks.loggers.jsonl import JsonlLogger
from scrim.config.layers import Layers
from scrim.config.stages import held_back
from scrim.config.tables import differences
from scrim.config.validation import check
from scrim.config.writing import as_toml, as_value
from scrim.errors import UserError, quoted
from scrim.models.critic import UNIT
from scrim.models.policy import INHERITED_STEPS, TAUGHT_BY, TRAINING
from scrim.runs.stored import stored_layers
from scrim.storage.bundle import Bundle, Damaged, read_metadata
from scrim.storage.changes import ChangeLog
from scrim.storage.checkpoints import Checkpoints, trained_with
from scrim.storage.files import patiently, write_atomically, write_failure
from scrim.storage.folders import PopulationFolder, RunFolder
from scrim.storage.lock import is_locked, locked
from scrim.storage.pool import Pool
from scrim.usercode.copies import copy_folder
from scrim.usercode.snapshot import changed_places

# What a policy's file has of a checkpoint's metadata and arrays.
POLICY_KEYS = ("game", "policy", "steps", "code", INHERITED_STEPS, TRAINING, UNIT, TAUGHT_BY)
POLICY_ARRAYS = ("actor/", "critic/", "returns/")


@dataclass(frozen=True)
class Save:
    """A moment that a run can go back to, with a checkpoint of each learner."""

    files: dict[str, Path]
    steps: int
    metadata: dict[str, Any]  # of the newest of those

    def changes_until(self, later: "Save") -> dict[str, tuple[Any, Any] | None]:
        """Each setting that differs, with both values, and each of the user's modules."""
        if trained_with(self.metadata) == trained_with(later.metadata):
            return {}
        tables, code = zip(*map(trained_with, (self.metadata, later.metadata)), strict=True)
        old, new = (check(own, "A checkpoint's settings").model_dump(mode="json") for own in tables)
        return {**differences(old, new), **dict.fromkeys(changed_places(*code))}


def saves_of(run: RunFolder) -> list[Save]:
    """Oldest first."""
    if PopulationFolder(run.path).rounds.exists() or (
        PopulationFolder(run.path.parent.parent).rounds.exists()
    ):
        raise UserError(
            f"{run.path} belongs to a population, which cannot go back. `scrim train --from` "
            "starts a run from any member's checkpoint."
        )
    found = []
    for name in (learners := run.learners()):
        for path in Checkpoints(run.learner(name).checkpoints).paths():
            with contextlib.suppress(Damaged, OSError):
                found.append((name, path, read_metadata(path)))
    found.sort(key=_moment)
    saves, files, steps = [], {}, {}
    for _, together in itertools.groupby(found, key=_moment):
        for name, path, metadata in together:
            files[name], steps[name] = path, metadata["steps"]
        if len(files) == len(learners):
            saves.append(Save(dict(files), sum(steps.values()), metadata))
    if not saves:
        raise UserError(f"{run.path} is not a run folder: it has no checkpoints.")
    return saves


def _moment(found: tuple[str, Path, dict[str, Any]]) -> tuple[float, int]:
    """The same for learners that saved together. A change of settings takes no time."""
    return found[2]["seconds"], found[2].get("changes", 0)


def roll_back(run: RunFolder, steps: int | None, log: Callable[[str], None]) -> None:
    """To the newest checkpoint with at most `steps`, or else to the one before the last change."""
    saves_of(run)  # refuses what is no run, before the lock makes a file there
    if is_locked(run):
        raise UserError(f"{run.path} is training. Stop it first.")
    with locked(run):
        saves = saves_of(run)
        target = _choose(run, saves, steps)
        bundles = {name: Bundle.load(path, "checkpoint") for name, path in target.files.items()}
        config = check(target.metadata["config"], "The checkpoint's settings")
        undone = next(p for n in itertools.count(1) if not (p := run.undone / str(n)).exists())
        if run.config.is_file():
            write_atomically(undone / run.config.name, patiently(run.config.read_bytes))
        write_atomically(run.config, as_toml(config).encode())
        layers = stored_layers(target.metadata, check)
        held = _stage_after(target, saves, layers)
        for name, bundle in bundles.items():
            if held:  # or it would begin again at once, with the same result
                kept = layers.but(held={held: layers.stage_table(held)}).model_dump(mode="json")
                Bundle(bundle.metadata | {"layers": kept}, bundle.arrays).save(
                    target.files[name], "checkpoint"
                )
            _take_back(run, name, target.files[name], bundle, undone)
        ChangeLog(run.changes).go_back(target.metadata.get("changes", 0))
    log(f"{run.path} is back at {target.steps:,} steps, from {saves[-1].steps:,}.")
    for name, values in saves[-1].changes_until(target).items():
        if values:
            log(f"Changed {name}: {as_value(values[0])} -> {as_value(values[1])}")
        else:
            copy = copy_folder(run, target.metadata["code"]) / name
            log(f"Your {name} was not touched. The version of that time is {copy}")
    if held:
        log(held_back(held))
    log(f"The later checkpoints and the pool's later copies are in {undone}.")
    log(f"To go on with the settings of that time: scrim train --out {quoted(run.path)}")


def _stage_after(target: Save, saves: list[Save], layers: Layers) -> str | None:
    """The stage that began right after a checkpoint, if one did."""
    same_steps = [save for save in saves if save.steps == target.steps]
    begun = stored_layers(same_steps[-1].metadata, check).begun
    return next((n for n in begun if n not in layers.begun and layers.stage_table(n)), None)


def _choose(run: RunFolder, saves: list[Save], steps: int | None) -> Save:
    listing = f"`scrim rollback {quoted(run.path)} --list` shows the checkpoints."
    if steps is None:
        earlier = [save for save, later in itertools.pairwise(saves) if save.changes_until(later)]
        if not earlier:
            raise UserError(
                f"The settings and the code of {run.path} have never changed, so say how far to go "
                f"back with --to STEPS. {listing}"
            )
        return earlier[-1]
    if not (earlier := [save for save in saves if save.steps <= steps]):
        raise UserError(f"The oldest checkpoint is at {saves[0].steps:,} steps. {listing}")
    # Where the settings changed, the one from before that.
    if (target := next(save for save in earlier if save.steps == earlier[-1].steps)) is saves[-1]:
        raise UserError(f"{run.path} has only {saves[-1].steps:,} steps. {listing}")
    return target


def _take_back(run: RunFolder, name: str, last: Path, bundle: Bundle, undone: Path) -> None:
    own, steps, pool = run.learner(name), bundle.metadata["steps"], Pool(run.pool)
    copies = [m.name for m in pool.members.values() if m.learner == name and (m.steps or 0) > steps]
    later = [path for path in Checkpoints(own.checkpoints).paths() if path > last]
    # The newest first, so that a crash leaves the run at some checkpoint on the way.
    for path in [*filter(Path.exists, map(pool.file, copies)), *reversed(later)]:
        place = undone / path.relative_to(run.path)
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            patiently(partial(path.rename, place))
        except OSError as error:
            raise write_failure(place, error) from error
    metadata = {key: bundle.metadata[key] for key in POLICY_KEYS if key in bundle.metadata}
    arrays = {key: array for key, array in bundle.arrays.items() if key.startswith(POLICY_ARRAYS)}
    Bundle(metadata, arrays).save(own.policy, "policy")
    JsonlLogger(own.metrics, steps)  # sets the later lines aside
