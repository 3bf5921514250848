"""Reads one file of another trainer, in whichever way its contents ask for. Nothing is run."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from scrim.errors import UserError
from scrim.storage.files import read_text
from scrim.storage.torchscript import MAX_BYTES, read_attributes, require_bounded

MAX_JSON_BYTES = 16 << 20
GIT_LFS = b"version https://git-lfs"


class Archive(dict[str, Any]):
    """The attributes of a TorchScript file's modules, by dotted name."""

    @property
    def from_cpp(self) -> bool:
        return "training" not in self  # which every module of Python's has


def read_saved(path: Path) -> Any:
    """What `torch.save` was given, or an `Archive`."""
    with reading(path):
        if _is_torchscript(path):
            return Archive(read_attributes(path.read_bytes()))
        with path.open("rb") as file:
            return read_tensors(file)


def read_tensors(file: BinaryIO) -> Any:
    # A step count is often a NumPy number.
    scalar = np.int64(0).__reduce__()[0]
    numbers: list[Any] = [np.dtype, *(type(np.dtype(k)) for k in (np.int64, np.int32, float))]
    numbers += [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    with torch.serialization.safe_globals(numbers):
        return torch.load(file, map_location="cpu", weights_only=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever is wrong with a file into one message."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"it is over the limit of {MAX_BYTES >> 30} GB")
        with path.open("rb") as file:
            if file.read(len(GIT_LFS)) == GIT_LFS:
                raise UserError("it is only Git LFS's pointer to the file. Run `git lfs pull`")
        yield
    except (UserError, PermissionError) as error:
        raise UserError(f"{path} cannot be read: {error}.") from error
    except Exception as error:  # of many kinds, for a damaged file
        raise UserError(
            f"{path} is damaged, is not PyTorch's, or holds more than tensors and numbers, which "
            f"would be code. A whole model must be saved as its state_dict(). "
            f"({type(error).__name__})"
        ) from error


def _is_torchscript(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        require_bounded(archive)
        return any(name.endswith("/constants.pkl") for name in archive.namelist())


def read_json(path: Path) -> Mapping[str, Any]:
    """Empty where there is no such file."""
    try:
        return dict(json.loads(read_text(path, MAX_JSON_BYTES))) if path.is_file() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a JSON table: {error}.") from error
