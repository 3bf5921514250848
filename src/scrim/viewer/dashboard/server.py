"""What the page asks for every few seconds: the state of each run, and its lines."""

import math
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from scrim.errors import UserError
from scrim.settings import choice, number
from scrim.storage.changes import Change
from scrim.viewer.dashboard.metrics import AXES
from scrim.viewer.dashboard.runs import FollowedRun, Runs
from scrim.viewer.server import LOOPBACK, Site, WebServer, page

USUAL_PORT = 8651
READ_SECONDS = 0.5  # for one answer, so that a long run shows while the rest is read


def dashboard_server(
    paths: Sequence[Path], host: str = LOOPBACK, port: int | None = None
) -> WebServer:
    site = Site(page("dashboard.html"), get={"/api/runs": Dashboard(paths).answer})
    return WebServer(site, host, port, USUAL_PORT)


def _mark(change: Change, learner: str, start: int) -> dict[str, Any]:
    """A file's name in a change may not be valid Unicode."""
    lines = [f"{key}: {was} → {now}" for key, (was, now) in change.settings.items()]
    cause, *lines = (text.encode(errors="replace").decode() for text in [change.cause, *lines])
    steps = change.steps.get(learner, start) - start
    return {"steps": steps, "seconds": change.seconds, "cause": cause, "settings": lines}


class Dashboard:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._runs = Runs(paths)
        self._launch = secrets.token_hex(4)  # a tab can outlive its server
        self._lock = threading.Lock()

    def answer(self, query: Mapping[str, str]) -> bytes:
        """Leaves the lines out if the page has `seen` their version."""
        axis = choice(query.get("axis", "steps"), AXES)
        low = number(query["from"]) if "from" in query else -math.inf
        high = number(query["to"]) if "to" in query else math.inf
        with self._lock:
            runs, deadline = self._runs.now(), time.monotonic() + READ_SECONDS
            states = [self._state(run, deadline) for run in runs]
            readers = [(run, *own) for run in runs for own in run.readers.items()]
            changes = [reader.changes for *_, reader in readers]
            changes += [run.changes_bytes for run in runs]
            version = f"{self._launch} {len(changes)} {sum(changes)} {axis} {low} {high}"
            answer: dict[str, Any] = {"version": version, "runs": states}
            if query.get("seen") != version:
                answer["lines"] = [
                    {"run": run.name, "learner": name, "metrics": own.points(axis, low, high)}
                    | {"changes": [_mark(change, name, own.start) for change in run.changes]}
                    for run, name, own in readers
                ]
            return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)

    def _state(self, run: FollowedRun, deadline: float) -> dict[str, Any]:
        """One run's trouble leaves the others on the page."""
        try:
            return {"name": run.name, "reading": run.read_on(deadline), "status": run.status()}
        except UserError as error:
            return {"name": run.name, "problem": str(error).encode(errors="replace").decode()}
