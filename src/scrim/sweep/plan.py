"""What a sweep trains and plays, and where its files are."""

import hashlib
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scrim.errors import UserError
from scrim.runs.request import Request
from scrim.storage.folders import RunFolder
from scrim.sweep.variants import Changes

STAGES = 4  # equal parts of the training; every run is measured after each
OTHERS = "the others"  # as an opponent: every other variant's run of the same seed
# Measuring is the sweep's own job, so its runs spend no time on it unless they steer by it.
UNMEASURED: Changes = [("league.points", 0), ("league.evaluation_share", 0)]


class Trial(NamedTuple):
    """One run of a sweep."""

    variant: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.variant}-seed{self.seed}"


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @property
    def plan(self) -> Path:
        return self.path / "sweep.json"

    @property
    def results(self) -> Path:
        return self.path / "results.jsonl"

    @property
    def picture(self) -> Path:
        return self.path / "sweep.png"

    @property
    def runs(self) -> Path:
        return self.path / "runs"

    @property
    def unchecked(self) -> Path:
        """The runs are made here, and move to `runs` once all of them have opened."""
        return self.path / "unchecked"

    def run(self, trial: Trial) -> RunFolder:
        return RunFolder(self.runs / trial.name)


@dataclass(frozen=True)
class SweepRequest:
    """What the user asked for."""

    folder: SweepFolder
    base: str | None  # a preset or a file
    changes: Changes  # to every variant
    variants: dict[str, Changes]
    seeds: list[int]
    start_from: str | None
    steps: int | None  # for each run
    minutes: float | None
    against: list[str]
    mode: str | None
    points: int
    jobs: int | None
    stop_losers: bool

    def __post_init__(self) -> None:
        if (self.steps is None) == (self.minutes is None):
            raise UserError("Say how long each run trains, with either --steps or --minutes.")
        if not 0 < (self.steps or self.minutes or 0) < math.inf:
            raise UserError("--steps or --minutes must be above 0.")
        if self.jobs == 0:
            raise UserError("--jobs must be 1 or more.")
        for changes in (self.changes, *self.variants.values()):
            if any(key.strip().lower() == "seed" for key, _ in changes):
                raise UserError("A sweep's seeds are given with --seeds, as in --seeds 0,1.")

    @property
    def trials(self) -> list[Trial]:
        return [Trial(variant, seed) for variant in self.variants for seed in self.seeds]

    def run_request(
        self, trial: Trial, out: Path, measured: bool, one_core: bool = False
    ) -> Request:
        changes = [*self.changes, *self.variants[trial.variant], ("seed", trial.seed)]
        changes = changes if measured else UNMEASURED + changes
        changes += [("workers.count", 0), ("ppo.threads", 1)] * one_core
        return Request(self.base, out, changes, self.start_from)


@dataclass(frozen=True)
class Plan:
    """What was settled when the sweep began. It is kept in `sweep.json`."""

    asked: dict[str, object]  # a resume must ask for the same
    variants: list[str]
    seeds: list[int]
    first_steps: int  # that every run starts with. Only a sweep of an earlier release has any
    steps: int | None
    minutes: float | None
    yardsticks: list[str]
    config_dir: str  # where a yardstick's file may be
    mode: str
    points: int
    jobs: int
    data: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each file that runs read

    def require_same_data(self) -> None:
        for name, digest in self.data.items():
            if (path := Path(self.config_dir, name)).is_file() and digest_of(path) != digest:
                raise UserError(f"{path} has changed since the sweep began. Put it back.")

    def opponents(self, stage: int) -> list[str]:
        """Runs meet each other only at the end, unless there is nobody else to meet."""
        return self.yardsticks + [OTHERS] * (stage == STAGES or not self.yardsticks)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
