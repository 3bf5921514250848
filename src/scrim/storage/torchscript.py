"""Reads weights out of TorchScript or a pickle, without PyTorch and without running its code."""

import io
import pickle
import pickletools
import zipfile
from collections import OrderedDict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from scrim.arrays import Array

STORAGE_PICKLES = 5  # that come before the numbers in a storage of PyTorch's old format


def read_weights(data: bytes) -> dict[str, Array]:
    """The float32 tensors, named as in `state_dict()`. Give it only a file of a known hash."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return dict(_tensors(_Index(archive).load(), ""))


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
        self._archive = archive
        self._root = archive.namelist()[0].partition("/")[0]
        super().__init__(io.BytesIO(archive.read(f"{self._root}/data.pkl")))

    def find_class(self, module: str, name: str) -> Any:
        return {"_rebuild_tensor_v2": _tensor, "FloatStorage": np.float32}.get(name, _Inert)

    def persistent_load(self, pid: Any) -> Array | None:
        _, kind, key, *_ = pid
        data = self._archive.read(f"{self._root}/data/{key}")
        return np.frombuffer(data, "<f4") if kind is np.float32 else None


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


def _tensors(module: _Inert, prefix: str) -> Iterator[tuple[str, Array]]:
    for name, value in vars(module).items():
        if isinstance(value, np.ndarray):
            yield f"{prefix}{name}", value
        elif isinstance(value, _Inert):
            yield from _tensors(value, f"{prefix}{name}.")
