"""What a learner tells volunteers about its run, and whether this machine can play it."""

from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from scrim.config import loading
from scrim.config.live import is_live, own_parts
from scrim.config.schema import Config
from scrim.config.tables import changes, value_in
from scrim.config.validation import check
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.storage.private import hidden_in, restored
from scrim.usercode.finder import use_code
from scrim.usercode.imports import fingerprint, look_in
from scrim.usercode.snapshot import Snapshot

PROTOCOL = 5
MANIFEST_KEY = "offer"  # never renamed, so that a volunteer of any version finds it and is told
PLAY = {
    "game": True,
    "policy": True,
    "learners": {"__all__": {"side", "exploits", "game", "policy"}},
}


def this_version() -> str:
    return f"{metadata.version('scrim-rl')} (protocol {PROTOCOL})"


class LocalConfig:
    """A volunteer's own copy of the settings: the only source of what it will import."""

    def __init__(self, source: str) -> None:
        look_in(loading.find(source).parent)
        self.source = Path(source)
        given = check(loading.read(source), source)
        self.config = check(given.for_volunteers(), source)  # without what only the learner runs
        hidden_in(None, self.config.table())  # the learner's settings have aliases for full paths
        folders = [loading.find(source).resolve().parent, Path.cwd()]
        use_code(Snapshot.capture(self.config.code, folders))
        self.code = {reference: fingerprint(reference) for reference in self.config.code}


class RunManifest(BaseModel):
    version: str
    launch: str = ""  # in hex; a resumed learner has a new one
    settings: dict[str, Any] = {}
    code: dict[str, str] = {}  # the fingerprint of each `module:name`
    files: dict[str, str] = {}  # the SHA-256 of each that the settings name
    seats: int = 0
    stream_length: int = 0

    @classmethod
    def decode(cls, data: bytes) -> "RunManifest":
        try:
            manifest = cls.model_validate_json(data)
        except ValidationError as error:
            raise UserError("The server holds a run that this Scrim cannot read.") from error
        if manifest.version != this_version():
            raise UserError(
                f"The learner runs Scrim {manifest.version:.60}, and this is {this_version()}. "
                "Install the learner's version."
            )
        return manifest

    def accept(self, local: LocalConfig | None) -> Config:
        """The settings to play with, or a refusal that says what to do."""
        config = check(restored(self.settings), "The learner's settings")
        if local:
            _require_same_play(config, local)
        for reference in config.code:
            if not local or reference not in local.code:
                raise UserError(
                    f"This run uses its owner's own Python, {reference}, which is never taken from "
                    "the server. Ask for the run's config.toml and that module, put them in one "
                    "folder, read them, and add --config config.toml."
                )
            if local.code[reference] != self.code.get(reference):
                raise UserError(f"Your {reference} differs from the learner's. Ask for a new copy.")
        open_game(config.game)  # refuses an engine that is demanded and not here
        return config


def _require_same_play(config: Config, local: LocalConfig) -> None:
    ours, theirs = (c.model_dump(mode="json", include=PLAY) for c in (local.config, config))  # type: ignore[arg-type]
    # What can change during a run is taken from the learner, but for the options of its own code.
    lines = [
        f"\n  {'.'.join(path)} is {as_value(value_in(ours, path))} here, and {as_value(now)} there"
        for path, now in changes(ours, theirs).items()
        if not is_live(path) and path != ("game", "engine")
    ]
    other_options = {name for name, _ in own_parts(config) - own_parts(local.config)}
    lines += [f"\n  {name} has other options there" for name in local.code if name in other_options]
    if lines:
        raise UserError(
            f"{local.source} differs from the learner's settings:{''.join(lines[:8])}\n"
            "Ask for the config.toml in the run's folder."
        )
