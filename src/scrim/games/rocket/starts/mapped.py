"""One copy of a large file's start states for the whole machine.

They are unpacked once into the user's cache. Every process maps those files, and so shares them.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from scrim.arrays import Array
from scrim.errors import ScrimError
from scrim.storage.downloads import cache_folder
from scrim.storage.files import replacing, write_atomically

KEPT_FILES = 4  # those that were unpacked last


def mapped(path: Path, layout: str, read: Callable[[], Mapping[str, Array]]) -> Mapping[str, Array]:
    """What `read` makes of the file. `layout` changes whenever that would."""
    from filelock import FileLock  # an exported bot goes without it

    status, cache = path.stat(), cache_folder() / "states"
    identity = ascii((path.resolve(), status.st_size, status.st_mtime_ns, layout))
    folder = cache / hashlib.sha256(identity.encode()).hexdigest()[:16]
    with contextlib.suppress(OSError):  # with no room in the cache, each process holds its own
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / ".lock"):
            if (folder / "whole").exists() or _unpack(read(), folder):
                return {file.stem: np.load(file, mmap_mode="r") for file in folder.glob("*.npy")}
    return read()


def _unpack(arrays: Mapping[str, Array], folder: Path) -> bool:
    others = sorted(folder.parent.glob("*/"), key=lambda other: -other.stat().st_mtime)
    for old in others[KEPT_FILES - 1 :]:
        with contextlib.suppress(OSError):  # on Windows, one that is in use stays
            (old / "whole").unlink(missing_ok=True)
            shutil.rmtree(old)
    try:
        for name, array in arrays.items():
            with replacing(folder / f"{name}.npy") as file:
                np.save(file, array)
        write_atomically(folder / "whole", b"")
    except ScrimError:
        shutil.rmtree(folder, ignore_errors=True)
        return False
    return True
