"""A learner's checkpoints: one file each, numbered so that they sort by age."""

import contextlib
import re
from collections.abc import Callable
from pathlib import Path

from scrim.errors import UserError
from scrim.storage.bundle import Bundle, Damaged

NAME = re.compile(r"(\d{8})-\d+(-milestone)?\.safetensors")


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._damaged: list[Path] = []

    def paths(self) -> list[Path]:
        """Oldest first. Whatever else is in the folder is not Scrim's."""
        return sorted(p for p in self.folder.glob("*") if NAME.fullmatch(p.name) and p.is_file())

    def newest(self, warn: Callable[[str], None]) -> Bundle | None:
        """The newest readable checkpoint, or None if there are none at all."""
        problems = []
        for path in reversed(self.paths()):
            try:
                bundle = Bundle.load(path, "checkpoint")
            except Damaged as damage:
                problems.append(str(damage))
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
        number = int(paths[-1].name[:8]) + 1 if paths else 0
        name = f"{number:08}-{bundle.metadata['steps']}{'-milestone' * milestone}.safetensors"
        bundle.save(self.folder / name, "checkpoint")
        # On Windows a file that is being read stays put; the next save takes it.
        for path in self._damaged:  # out of the count, so that good ones are what is kept
            with contextlib.suppress(OSError):
                path.rename(path.with_suffix(".damaged"))
        for path in [path for path in self.paths() if "milestone" not in path.name][:-keep]:
            with contextlib.suppress(OSError):
                path.unlink()
