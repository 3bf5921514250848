"""A run's settings as `scrim status --settings` shows them."""

from collections.abc import Callable
from typing import Any

from scrim.config.schedules import timed
from scrim.config.schema import Config
from scrim.config.tables import leaves, patched, value_in
from scrim.config.validation import check
from scrim.runs.stored import stored_layers
from scrim.settings import value_at
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import RunFolder


def settings_of(run: RunFolder, steps: int, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    """Each that is no default, as of the newest checkpoint: its value at `steps`, and its layer."""
    saved = Checkpoints(run.learner(run.learners()[0]).checkpoints).newest(warn)
    assert saved
    layers = stored_layers(saved.metadata, check)
    table = check(layers.resolve(), "The checkpoint's settings").table()
    game = {key: value for key, value in table["game"].items() if key in ("name", "env")}
    stages = {name: {"when": "steps > 0"} for name in table["stages"]}
    defaults = Config.model_validate({"game": game, "stages": stages}).table()
    schedules = {path: own for path, _, own in timed(table) if not isinstance(own, str)}
    now = patched(
        table, {path: float(f"{value_at(s, steps):.4g}") for path, s in schedules.items()}
    )
    rows = []
    for path, value in leaves(table, whole_parts=False).items():
        if value != value_in(defaults, path) or path == ("game", "env"):
            origin = layers.origin(path)
            source = origin.label if origin else "the other settings"
            row = {"setting": ".".join(path), "value": value_in(now, path), "from": source}
            rows.append(row | ({"schedule": value} if path in schedules else {}))
    return rows
