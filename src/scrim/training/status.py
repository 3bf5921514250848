"""How far a run has come. It needs no PyTorch, so it answers at once."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from scrim.errors import UserError
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.files import Held, write_atomically
from scrim.storage.folders import RunFolder
from scrim.storage.formats import FORMATS
from scrim.storage.lock import is_locked


def summarise(learners: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """A run's status from its learners' counters, as their checkpoints hold them."""
    counters = list(learners.values())
    return {
        "steps": sum(own["steps"] for own in counters),
        "age": sum(own["steps"] + own.get("inherited_steps", 0) for own in counters),
        "updates": sum(own["updates"] for own in counters),
        "seconds": round(max(own["seconds"] for own in counters), 1),
        "engine": counters[0]["engine"],
        "contributors": dict(sum((Counter(own["contributors"]) for own in counters), Counter())),
        "workers": {},
        "learners": {
            name: {key: own[key] for key in ("steps", "updates")} for name, own in learners.items()
        },
    }


def publish_status(folder: RunFolder, status: Mapping[str, Any]) -> None:
    data = json.dumps({"format": FORMATS["status"], **status}).encode()
    with contextlib.suppress(Held):  # another is due in a second
        write_atomically(folder.status, data, durable=False, wait=False)


def read_status(folder: RunFolder, warn: Callable[[str], None]) -> dict[str, Any]:
    """The learner's own word while it runs; otherwise what a resume would start from."""
    running = is_locked(folder)
    if running:
        with contextlib.suppress(OSError, ValueError):  # it has yet to write any
            status: dict[str, Any] = json.loads(folder.status.read_bytes())
            del status["format"]
            return {"age": status["steps"]} | status | {"running": True}
    newest = {n: Checkpoints(folder.learner(n).checkpoints).newest(warn) for n in folder.learners()}
    counters = {name: checkpoint.metadata for name, checkpoint in newest.items() if checkpoint}
    if not counters:
        raise UserError(f"{folder.path} is not a run folder: it has no checkpoints.")
    return summarise(counters) | {"running": running}


def describe_worker(row: Mapping[str, Any]) -> str:
    text = (
        f"{row['steps_per_second']:,} steps/s, lag {row['lag']}, {row['dropped_share']:.0%} dropped"
    )
    return text + f", {row['refused']:,} refused" * bool(row["refused"])
