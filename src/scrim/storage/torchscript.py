"""Reads weights out of TorchScript or a pickle, without PyTorch and without running its code."""

import io
import math
import pickle
import pickletools
import zipfile
from collections import OrderedDict, deque
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.errors import UserError

STORAGE_PICKLES = 5  # that come before the numbers in a storage of PyTorch's old format
MAX_BYTES = 2 << 30  # of an archive once it is unpacked
MAX_INDEX_BYTES = 1 << 20


def read_weights(data: bytes) -> dict[str, Array]:
    """The float32 tensors, named as in `state_dict()`."""
    return {name: a for name, a in read_attributes(data).items() if isinstance(a, np.ndarray)}


def read_attributes(data: bytes) -> dict[str, Any]:
    """Every tensor and plain value of an archive's modules, by dotted name, in the file's order.

    The archive may be anyone's. A damaged one raises an exception of any kind.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        require_bounded(archive)
        return dict(_attributes(_Index(archive).load(), "", set()))


def require_bounded(archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise UserError(f"it unpacks to over the limit of {MAX_BYTES >> 30} GB")


def read_pickled_weights(data: bytes) -> dict[str, Array]:
    """The tensors of a `state_dict()` in a plain pickle. Give it only a file of a known hash."""
    return dict(_StateDict(io.BytesIO(data)).load())


class _Inert:
    """Stands in for every class and function that the archive names, a tensor's aside."""

    def __init__(self, *arguments: object) -> None:
        pass


class _Index(pickle.Unpickler):
    """`data.pkl`: the tree of modules, whose tensors point at other files in the archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        root = archive.namelist()[0].partition("/")[0]
        if archive.getinfo(f"{root}/data.pkl").file_size > MAX_INDEX_BYTES:
            raise UserError(f"its list of tensors is over the limit of {MAX_INDEX_BYTES >> 20} MB")
        index = archive.read(f"{root}/data.pkl")
        for opcode, argument, _ in pickletools.genops(index):
            # An unpickler makes room for every place in its memo up to the one that is named.
            if opcode.name.endswith("PUT") and int(argument or 0) > len(index):
                raise ValueError("the index is not a module's")
        super().__init__(io.BytesIO(index))
        self._read = cache(lambda key: archive.read(f"{root}/data/{key}"))
        self._room = MAX_BYTES / 4  # numbers. Many tensors can point at the same few bytes

    def find_class(self, module: str, name: str) -> Any:
        if name == "_rebuild_tensor_v2":
            return self._tensor
        # A new class each time, since a pickle can set attributes on it.
        return name if name.endswith("Storage") else type("Inert", (_Inert,), {})

    def persistent_load(self, pid: Any) -> Array | None:
        _, kind, key, *_ = pid
        return np.frombuffer(self._read(key), "<f4") if kind == "FloatStorage" else None

    def _tensor(self, storage: Any, offset: int, shape: Any, *rest: Any) -> Array | None:
        self._room -= math.prod(abs(float(side)) for side in shape)
        if not self._room >= 0:
            raise UserError(f"its tensors are over the limit of {MAX_BYTES >> 30} GB")
        return _tensor(storage, int(offset), shape, tuple(map(int, rest[0])))


class _StateDict(pickle.Unpickler):
    """Imports nothing: each name in the file gets a stand-in."""

    def find_class(self, module: str, name: str) -> Any:
        known = {
            "OrderedDict": OrderedDict,
            "_rebuild_tensor_v2": _tensor,
            "_load_from_bytes": _storage,
        }
        return known.get(name, _Inert)


def _storage(data: bytes) -> Array:
    file = io.BytesIO(data)
    for _ in range(STORAGE_PICKLES):
        deque(pickletools.genops(file), maxlen=0)  # reads past a pickle, and does none of it
    count = int.from_bytes(file.read(8), "little")
    return np.frombuffer(data, "<f4", count, file.tell())


def _tensor(
    storage: Array | None, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: object
) -> Array | None:
    if storage is None:
        return None
    return np.ndarray(shape, storage.dtype, storage, 4 * offset, [4 * s for s in strides]).copy()


def _attributes(module: _Inert, prefix: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    seen.add(id(module))
    for name, value in vars(module).items():
        if not isinstance(value, _Inert):
            yield f"{prefix}{name}", value
        elif id(value) not in seen:
            yield from _attributes(value, f"{prefix}{name}.", seen)
