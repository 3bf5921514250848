"""A compressed `.npz` that is written as it is made, so that no array need fit in memory."""

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from scrim.storage.files import replacing
from scrim.storage.formats import FORMATS


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file

    def add(self, **arrays: ArrayLike) -> None:
        for name, array in arrays.items():
            with self._open(name) as entry:
                np.save(entry, array, allow_pickle=False)

    @contextlib.contextmanager
    def stream(self, name: str, shape: tuple[int, ...]) -> Iterator[IO[bytes]]:
        """An array of bytes, to be written in order."""
        with self._open(name) as entry:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(entry, header)  # type: ignore[no-untyped-call, unused-ignore]
            yield entry

    def _open(self, name: str) -> IO[bytes]:
        return self._file.open(f"{name}.npy", "w", force_zip64=True)


@contextlib.contextmanager
def open_archive(path: Path, kind: str) -> Iterator[Archive]:
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        yield (archive := Archive(zipped))
        archive.add(format=FORMATS[kind])
