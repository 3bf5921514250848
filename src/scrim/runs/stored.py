"""The layers that a run has stored, and what the user gives again when it resumes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from scrim.config import loading
from scrim.config.layers import TEAM_SIZE, Layer, Layers, edits_between, with_open_team_size
from scrim.config.live import is_live
from scrim.config.schema import Config
from scrim.config.tables import Table, leaves, patched, value_in
from scrim.errors import UserError
from scrim.runs.inheritance import kept_network, network_of
from scrim.runs.request import Request

Check = Callable[[Table, str], Config]
STORED = "the stored settings"


def stored_layers(saved: dict[str, Any], check: Check) -> Layers:
    """From a checkpoint's metadata. They resolve to the settings that it was trained with.

    A run from before there were layers becomes one, with the changes made in training above it.
    """
    config = check(saved["config"], "The checkpoint's settings").table()
    if "layers" in saved:
        layers, since = Layers.model_validate(saved["layers"]), STORED  # a default may have changed
    else:
        given = check(saved.get("given", config), "The checkpoint's settings").table()
        size = value_in(config, TEAM_SIZE)
        layers = Layers(
            stack=[Layer("stored", STORED, with_open_team_size(given))],
            team_size=size if isinstance(size, int) else 0,
            said=given,
        )
        for name, stage in config["stages"].items():
            layers = (
                layers.with_stage(name) if stage["begun"] and name in given["stages"] else layers
            )
        since = "a change during training"
    resolved = check(layers.resolve(), "The checkpoint's settings").table()
    edits = edits_between(resolved, config)
    return layers.with_edits(since, edits, "derived" if "layers" in saved else "edit")


def with_own_file(layers: Layers, path: Path, written: Sequence[Table], check: Check) -> Layers:
    """With the user's edits to the file that Scrim keeps. `written` is what Scrim may have put."""
    if not path.is_file():
        return layers
    try:
        now = check(layers.clock.read_tags(loading.read(path)), str(path)).table()
    except UserError as error:
        raise UserError(f"{error}\nMend it, or delete it to go on without your edits.") from error
    first, *others = (edits_between(check(own, "").table(), now) for own in written)
    edits = {path: value for path, value in first.items() if all(path in own for own in others)}
    layers.require_still_begun(edits, str(path))
    return layers.with_edits(path.name, edits)


def given_again(layers: Layers, request: Request, config: Table) -> Layers:
    """With the request's preset, files and --set. `config` is what the run has trained with."""
    files, assignments = request.user_files, request.assignments
    if request.names_settings:
        if request.new_preset or _is_another_preset(layers, request):
            layers = layers.with_base("stored").with_preset(request.preset)
            asked = layers.with_input(files, assignments).only("preset", "file", "set")
            network = kept_network(network_of(config), asked)
            layers = layers.with_base("bot", Layer("bot", "of this run", network))
        elif stored := layers.of("stored"):
            layers = layers.with_base("stored", _without_the_users(stored[0], request))
    elif request.new_preset:
        raise UserError("--new-preset goes with the preset, or with a file that extends it.")
    return layers.with_input(files if request.names_settings else None, assignments)


def _is_another_preset(layers: Layers, request: Request) -> bool:
    if not layers.of("stored"):
        return [own.name for own in layers.of("preset")] != [request.preset] * bool(request.preset)
    was = request.folder.source or ""
    return was.startswith("the preset ") and was != f"the preset {request.preset}"


def _without_the_users(stored: Layer, request: Request) -> Layer:
    """What the files say is theirs from now on, so that deleting a line there has an effect."""
    preset = loading.read(request.preset) if request.preset else {}
    paths = [path for _, table in request.user_files for path in leaves(table) if is_live(path)]
    paths = [path[:2] if path[0] == "stages" else path for path in paths]
    return stored._replace(value=patched(stored.value, {p: value_in(preset, p) for p in paths}))
