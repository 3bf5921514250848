"""Follows a run's folder that is renamed while it trains, so that its progress stays in one place.

Windows does not rename a folder that has an open file, so nothing needs following there.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from scrim.errors import ScrimError

_watched: dict[Path, tuple[os.stat_result, str]] = {}  # each folder, and a file open inside it


@contextlib.contextmanager
def following(file: Path) -> Iterator[None]:
    """Follows the folder that holds this file. The system knows where an open file has gone."""
    if sys.platform == "win32" or file.parent in _watched or not file.exists():
        yield
        return
    with file.open("rb"):
        _watched[file.parent] = file.parent.stat(), file.name
        try:
            yield
        finally:
            del _watched[file.parent]


def now_at(path: Path) -> Path:
    """Where a path inside a followed folder is now. One that was deleted is made again."""
    for folder, (identity, name) in list(_watched.items()):
        if path.is_relative_to(folder) and not _is(folder, identity):
            import psutil

            files = [Path(file.path) for file in psutil.Process().open_files()]
            homes = (f.parent for f in files if f.name == name and _is(f.parent, identity))
            if home := next(homes, None):
                return home / path.relative_to(folder)
            if (folder / name).exists():
                raise ScrimError(f"{folder} was replaced by another run while it trained.")
    return path


def require_in_place() -> None:
    """Stops a run whose folder has gone, since its workers would look for their files in vain."""
    for folder, (identity, _) in _watched.items():
        if _is(folder, identity):
            continue
        if (home := now_at(folder)) == folder:
            raise ScrimError(f"{folder} was deleted, or moved to another disk, while it trained.")
        raise ScrimError(
            f"{folder} was moved while it trained, so training has stopped. All its progress is "
            f"in {home}. To go on, name that folder with --out."
        )


def _is(folder: Path, identity: os.stat_result) -> bool:
    try:
        return os.path.samestat(folder.stat(), identity)
    except OSError:
        return False
