"""Finds a variant whose change never took effect, so that its row says nothing of that change."""

from typing import Any

from scrim.config.schedules import timed
from scrim.config.tables import KeyPath, Table, leaves, value_in
from scrim.settings import value_at
from scrim.storage.bundle import read_metadata
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import RunFolder
from scrim.training.status import read_status


def why_the_same(base: RunFolder, variant: RunFolder) -> str | None:
    """None if the two runs have trained with different settings at any step."""
    tables = [*_first_and_last(base), *_first_and_last(variant)]
    if len(tables) < 4:  # the runs have been deleted
        return None
    first, last, other, other_last = tables
    steps = max(read_status(run, lambda _: None)["steps"] for run in (base, variant))
    causes = []
    for path in leaves(first, whole_parts=False) | leaves(other, whole_parts=False):
        if value_in(first, path) == value_in(other, path):
            continue
        if path[0] == "stages":
            if any(value_in(own, (*path[:2], "begun")) for own in (last, other_last)):
                return None
            causes.append(f"the stage {path[1]} never began")
        elif _agree_until(steps, path, first, other):
            causes.append(f"{'.'.join(path)} differs only after {steps:,} steps")
        else:
            return None
    return ", and ".join(dict.fromkeys(causes)) or None


def _first_and_last(run: RunFolder) -> list[Table]:
    paths = Checkpoints(run.learner(run.learners()[0]).checkpoints).paths()
    return [read_metadata(path)["config"] for path in paths[:1] + paths[-1:]]


def _agree_until(steps: int, path: KeyPath, *tables: Table) -> bool:
    if not any(found == path for table in tables for found, _, _ in timed(table)):
        return False
    values: list[Any] = [value_in(table, path) or 0 for table in tables]
    corners = {step for own in values if isinstance(own, list) for step, _ in own if step < steps}
    return all(len({value_at(own, step) for own in values}) == 1 for step in {0, steps, *corners})
