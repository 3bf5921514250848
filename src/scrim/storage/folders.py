"""Where things are in the folder of a run, or of a population."""

import contextlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrim.storage.files import write_atomically
from scrim.storage.formats import FORMATS
from scrim.storage.jsonl import JsonlLog

ONLY_LEARNER = "bot"  # the name of a run's learner where the settings name none
DEEPEST = 4  # folders from a run to its file, as in learners/NAME/checkpoints


@dataclass(frozen=True)
class LearnerFolder:
    path: Path

    @property
    def policy(self) -> Path:
        return self.path / "policy.safetensors"

    @property
    def best(self) -> Path:
        """The policy that has done best against the yardsticks."""
        return self.path / "best.safetensors"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def status(self) -> Path:
        return self.path / "status.json"

    @property
    def changes(self) -> Path:
        return self.path / "changes.jsonl"

    @property
    def lock(self) -> Path:
        return self.path / ".lock"

    @property
    def bans(self) -> Path:
        return self.path / "banned.txt"

    @property
    def pool(self) -> Path:
        return self.path / "pool"

    @property
    def code(self) -> Path:
        """Copies of the user's modules, a folder for each version."""
        return self.path / "code"

    @property
    def undone(self) -> Path:
        """What each rollback has set aside."""
        return self.path / "undone"

    @property
    def beside(self) -> Path:
        return self.path / "beside.json"

    @property
    def paths(self) -> Path:
        """The full paths that its other files have aliases for."""
        return self.path / "paths.json"

    @property
    def config_dir(self) -> Path | None:
        """The folder of the user's settings file, where the modules and files that it names are."""
        folder = Path(str(self._beside().get("folder", "")))
        return folder if folder.is_absolute() else None

    @property
    def project_dir(self) -> Path | None:
        """`config_dir`, or where it is now if the run was copied or moved along with it."""
        record, then, run = self._beside(), self.config_dir, self.path.resolve()
        with contextlib.suppress(OSError, ValueError, TypeError):
            if "relative" in record:
                now, files = (run / str(record["relative"])).resolve(), record.get("files", ())
            else:  # an older run, which is taken to have come along if it has left that folder
                now, files = Path.cwd(), [file.name for file in then.glob("*.py")] if then else ()
                if not run.is_relative_to(now) or (then and then.is_relative_to(now)):
                    return then
            if any((now / name).is_file() for name in files):
                return now
        return then

    @property
    def source(self) -> str | None:
        """The preset, the settings file or the kind of table that it was last trained from."""
        return self._beside().get("source")

    def remember(self, config_dir: Path, files: list[str], source: str | None) -> None:
        """`files` are some that the run needs in `config_dir`, to know a copy of that folder by."""
        record = {"format": FORMATS["beside"], "folder": str(config_dir.resolve()), "files": files}
        with contextlib.suppress(ValueError):  # on another drive
            relative = os.path.relpath(config_dir.resolve(), self.path.resolve())
            record["relative"] = Path(relative).as_posix()
        write_atomically(self.beside, json.dumps(record | {"source": source}).encode())

    def _beside(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.beside.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def learner(self, name: str) -> LearnerFolder:
        return LearnerFolder(self.path if name == ONLY_LEARNER else self.path / "learners" / name)

    def learners(self) -> list[str]:
        """The learners that have files here."""
        folders = sorted(self.path.glob("learners/*/checkpoints"))
        return [folder.parent.name for folder in folders] or [ONLY_LEARNER]


@dataclass(frozen=True)
class PopulationFolder:
    path: Path

    @property
    def config(self) -> Path:
        return self.path / "population.toml"

    @property
    def layers(self) -> Path:
        """Where its settings came from. A run keeps that in its checkpoints."""
        return self.path / "layers.safetensors"

    @property
    def rounds(self) -> Path:
        """A folder that has this holds a population."""
        return self.path / "rounds.jsonl"

    @property
    def picture(self) -> Path:
        return self.path / "lineage.png"

    @property
    def members(self) -> Path:
        return self.path / "members"

    def member(self, name: str) -> LearnerFolder:
        return LearnerFolder(self.members / name)

    def round(self, number: int) -> Path:
        """The frozen policies and the results of a round, while it is being played."""
        return self.path / f"round-{number}"

    def games(self, number: int) -> Path:
        return self.round(number) / "pairs.jsonl"

    def living(self) -> list[str]:
        """The members after the last whole round that have a policy, the best first."""
        records = list(JsonlLog(self.rounds, "rounds").read())
        names = records[-1].get("living", ()) if records else ()
        return [name for name in names if self.member(name).policy.is_file()]


def possible_runs(file: Path) -> list[RunFolder]:
    """The folders that could be the run that a file is in, the nearest first."""
    return [RunFolder(folder) for folder in file.resolve().parents[:DEEPEST]]
