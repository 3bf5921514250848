"""A learner's checkpoints: one file each, numbered so that they sort by age."""

import contextlib
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

from scrim.errors import UserError
from scrim.storage.bundle import Bundle, Damaged, read_metadata

NAME = re.compile(r"(\d{8})-(\d+)(-milestone)?\.safetensors")


class Checkpoints:
    def __init__(self, folder: Path, thinned: bool = True) -> None:
        """Unless `thinned`, older ones are kept only as milestones and from before a change."""
        self._thinned = thinned
        self.folder = folder
        self._damaged: list[Path] = []
        self._before_a_change: set[str] = set()

    def paths(self) -> list[Path]:
        """Oldest first. Whatever else is in the folder is not Scrim's."""
        files = self.folder.glob("*")
        return sorted(path for path in files if NAME.fullmatch(path.name) and path.is_file())

    def newest(self, warn: Callable[[str], None]) -> Bundle | None:
        """The newest readable checkpoint, or None if there are none at all."""
        problems = []
        for path in reversed(self.paths()):
            try:
                bundle = Bundle.load(path, "checkpoint")
            except Damaged as damage:
                if isinstance(damage.__cause__, PermissionError):  # it may be perfectly sound
                    raise UserError(
                        f"{damage} If another program has it open, close that and try again."
                    ) from damage
                problems.append(str(damage))
                if not isinstance(damage.__cause__, OSError):
                    self._damaged.append(path)
                continue
            for problem in problems:
                warn(f"{problem} Using {path.name} instead.")
            return bundle
        if problems:
            raise UserError(
                f"No checkpoint in {self.folder} can be read, and nothing has been changed. "
                f"{problems[0]} Restore one from a backup, or start a new run with another --out "
                "and --from this run's policy.safetensors."
            )
        return None

    def save(self, bundle: Bundle, *, milestone: bool, keep: int) -> None:
        paths = self.paths()
        number = _number(paths[-1]) + 1 if paths else 0
        name = f"{number:08}-{bundle.metadata['steps']}{'-milestone' * milestone}.safetensors"
        bundle.save(self.folder / name, "checkpoint")
        # On Windows a file that is being read stays put; the next save takes it.
        for path in self._damaged:  # out of the count, so that good ones are what is kept
            with contextlib.suppress(OSError):
                path.rename(path.with_suffix(".damaged"))
        self._prune(keep)

    def keep_for_good(self, steps: int) -> None:
        """Makes a milestone of the newest checkpoint that has at most these steps."""
        earlier = [path for path in self.paths() if steps_of(path) <= steps]
        if earlier and not is_milestone(earlier[-1]):
            with contextlib.suppress(OSError):
                earlier[-1].rename(earlier[-1].with_stem(f"{earlier[-1].stem}-milestone"))

    def _prune(self, keep: int) -> None:
        paths = self.paths()
        recent = [path for path in paths if not is_milestone(path)][-keep:]
        for path, following in pairwise(paths):
            if is_milestone(path) or path in recent or path.name in self._before_a_change:
                continue
            if self._thinned and _survives(_number(path), _number(recent[0])):
                continue
            with contextlib.suppress(OSError):
                if _changed_between(path, following):
                    self._before_a_change.add(path.name)
                else:
                    path.unlink()


def steps_of(path: Path) -> int:
    return int(path.stem.split("-")[1])


def is_milestone(path: Path) -> bool:
    return path.stem.endswith("-milestone")


def trained_with(metadata: dict[str, Any]) -> tuple[Any, Any]:
    """A checkpoint's settings, and the hashes of the user's modules.

    A setting that a callback keeps tuning counts as unchanged.
    """
    return metadata.get("announced", metadata.get("config")), metadata.get("code", {})


def _number(path: Path) -> int:
    return int(path.name[:8])


def _survives(number: int, oldest_recent: int) -> bool:
    """Thins by halves: every 2nd lasts 4 more saves, every 4th lasts 8, and so on."""
    return number == 0 or oldest_recent - number < 2 * (number & -number)


def _changed_between(path: Path, following: Path) -> bool:
    try:
        before = trained_with(read_metadata(path))
    except Damaged:
        return False
    with contextlib.suppress(Damaged):
        return before != trained_with(read_metadata(following))
    return True
