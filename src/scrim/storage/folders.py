"""Where things are in the folder of a run, or of a population."""

import json
from dataclasses import dataclass
from pathlib import Path

from scrim.storage.files import write_atomically
from scrim.storage.formats import FORMATS
from scrim.storage.jsonl import JsonlLog

ONLY_LEARNER = "bot"  # the name of a run's learner where the settings name none


@dataclass(frozen=True)
class LearnerFolder:
    path: Path

    @property
    def policy(self) -> Path:
        return self.path / "policy.safetensors"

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
    def lock(self) -> Path:
        return self.path / ".lock"

    @property
    def bans(self) -> Path:
        return self.path / "banned.txt"

    @property
    def pool(self) -> Path:
        return self.path / "pool"

    @property
    def config_dir(self) -> Path | None:
        """The folder of the user's settings file, where the modules and files that it names are."""
        try:
            return Path(json.loads((self.path / "beside.json").read_bytes())["folder"])
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def remember_config_dir(self, folder: Path) -> None:
        metadata = {"format": FORMATS["beside"], "folder": str(folder.resolve())}
        write_atomically(self.path / "beside.json", json.dumps(metadata).encode())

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
