"""What the two ends of a lane agree on."""

import ctypes
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scrim.arrays import Array, Floats

ALIGNMENT = 64


class Call(NamedTuple):
    """Rows for one network. The answer is written over them."""

    player: str
    rows: int
    size: int  # of a row of inputs
    dtype: str
    noise: int  # numbers a row. With any, the answer is the actions and last a log-probability
    answer: int  # numbers a row
    at: int  # bytes into the shared memory

    @property
    def noise_at(self) -> int:
        return self.at + _aligned(self.rows * self.size * np.dtype(self.dtype).itemsize)

    @property
    def end(self) -> int:
        asked = self.noise_at + 4 * self.rows * self.noise
        return _aligned(max(asked, self.at + 4 * self.rows * self.answer))

    def inputs_in(self, memory: Array) -> Array:
        return np.ndarray((self.rows, self.size), self.dtype, memory, self.at)

    def noise_in(self, memory: Array) -> Floats:
        return np.ndarray((self.rows, self.noise), np.float32, memory, self.noise_at)

    def answer_in(self, memory: Array) -> Floats:
        return np.ndarray((self.rows, self.answer), np.float32, memory, self.at)


@dataclass(frozen=True)
class Lane:
    """A worker's end."""

    number: int
    pipe: Any  # its class differs on Windows
    memory: "ctypes.Array[ctypes.c_uint8]"  # of all lanes
    start: int
    end: int


def _aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT
