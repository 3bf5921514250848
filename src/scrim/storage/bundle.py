"""Named arrays with JSON metadata, as safetensors: the one form for weights and experience."""

import hashlib
import io
import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors
import safetensors.numpy

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.storage.files import patiently, write_atomically
from scrim.storage.formats import FORMATS, require_known_format
from scrim.storage.private import by_name, hidden_in, restored

MAX_HEADER_BYTES = 16 << 20
MAX_FILE_BYTES = 16 << 30
NOT_OURS = "it is incomplete, or Scrim did not write it"


class Damaged(UserError):
    """The bytes are not what Scrim wrote."""


@dataclass
class Bundle:
    metadata: dict[str, Any]
    arrays: dict[str, Array]

    def under(self, prefix: str) -> dict[str, Array]:
        """The arrays named `prefix/...`, without the prefix."""
        start = f"{prefix}/"
        return {k.removeprefix(start): v for k, v in self.arrays.items() if k.startswith(start)}

    def encode(self) -> bytes:
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays, {"scrim": json.dumps(self.metadata)})

    @classmethod
    def decode(cls, data: bytes) -> "Bundle":
        metadata = _metadata(io.BytesIO(data))
        try:
            return cls(metadata, safetensors.numpy.load(data))
        except (ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            raise Damaged(NOT_OURS) from error

    def save(self, path: Path, kind: str) -> None:
        write_atomically(path, self.as_file(kind, path))

    def as_file(self, kind: str, path: Path) -> bytes:
        """With its kind, format version and checksum, and with no full path of this machine."""
        metadata = hidden_in(path, self.metadata)
        stamped = Bundle(metadata | {"kind": kind, "format": FORMATS[kind]}, self.arrays)
        stamped.metadata["sha256"] = stamped._checksum()
        return stamped.encode()

    @classmethod
    def load(cls, path: Path, *kinds: str) -> "Bundle":
        """Reads a saved file of one of these kinds."""
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise Damaged(f"it is over the limit of {MAX_FILE_BYTES >> 30} GB")
            bundle = cls.decode(patiently(path.read_bytes))
            if bundle.metadata.pop("sha256", None) != bundle._checksum():
                raise Damaged("its checksum does not match")
        except OSError as error:
            raise Damaged(f"{path} cannot be read: {error.strerror}.") from error
        except Damaged as error:
            raise Damaged(f"{path} cannot be read: {error}.") from error
        kind = bundle.metadata.get("kind")
        if kind not in kinds:
            raise UserError(f"{path} is a {kind}, not a {' or a '.join(kinds)}.")
        require_known_format(path, kind, bundle.metadata["format"])
        return cls(_with_paths(bundle.metadata, path), bundle.arrays)

    def _checksum(self) -> str:
        digest = hashlib.sha256(json.dumps(self.metadata, sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name} {array.dtype.str} {list(array.shape)}".encode())
            digest.update(array.tobytes())
        return digest.hexdigest()


def read_metadata(path: Path) -> dict[str, Any]:
    """A saved file's metadata alone, which is quick to read. The checksum is not checked."""
    with path.open("rb") as file:
        return _with_paths(_metadata(file), path)


def _with_paths(metadata: dict[str, Any], path: Path) -> dict[str, Any]:
    try:
        return dict(by_name(restored(metadata, path)))
    except RecursionError as error:
        raise Damaged(f"{path} cannot be read: {NOT_OURS}.") from error


def _metadata(file: BinaryIO) -> dict[str, Any]:
    try:
        (size,) = struct.unpack("<Q", file.read(8))
        if size > MAX_HEADER_BYTES:
            raise ValueError("the header is too large")
        metadata = json.loads(json.loads(file.read(size))["__metadata__"]["scrim"])
        if not isinstance(metadata, dict):
            raise ValueError("the metadata is not a table")
    except (ValueError, LookupError, TypeError, RecursionError, struct.error) as error:
        raise Damaged(NOT_OURS) from error
    return metadata


def prefixed(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    """The reverse of `Bundle.under`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}
