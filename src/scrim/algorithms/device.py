"""Where the learner computes, and how it spreads the work."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.settings import PPOSettings
from scrim.arrays import Array
from scrim.hardware.cuda import require_cuda
from scrim.hardware.dense import RECENT_AMD, whole_blocks
from scrim.hardware.machine import cores

Result = TypeVar("Result")
CPU_SLICE = 1024  # its activations stay in the cache
CUDA_SLICE = 65_536
SMALLEST_SLICE = 256  # below this a thread costs more than it saves
MAX_THREADS = 8


class Device:
    def __init__(self, settings: PPOSettings) -> None:
        if settings.device == "cuda":
            require_cuda("ppo.device", "auto")
        self.cuda = settings.device != "cpu" and torch.cuda.is_available()
        self.torch = torch.device("cuda" if self.cuda else "cpu")
        amd = RECENT_AMD and not self.cuda
        self._bf16 = amd if settings.precision == "auto" else settings.precision == "bf16"
        self._in_blocks = amd or (self._bf16 and not self.cuda)  # bf16 is oneDNN's on any CPU
        self.muon_dtype = torch.bfloat16 if amd and self._bf16 else torch.float32
        threads = min(cores(), MAX_THREADS) if settings.threads == "auto" else settings.threads
        self._threads = 1 if self.cuda else threads
        auto_slice = CUDA_SLICE if self.cuda else CPU_SLICE
        self._slice = auto_slice if settings.slice_steps == "auto" else settings.slice_steps
        self._pool = ThreadPoolExecutor(
            self._threads, initializer=torch.set_num_threads, initargs=(1,)
        )

    def __str__(self) -> str:
        name = torch.cuda.get_device_name() if self.cuda else "the CPU"
        return f"{name} in bf16" if self._bf16 else name

    def join(self, parts: Sequence[Array]) -> Tensor:
        """The arrays end to end on the device. For CUDA they pass through pinned memory."""
        shape = (sum(map(len, parts)), *parts[0].shape[1:])
        dtype = {"f": torch.float32, "u": torch.uint8, "i": torch.int64}[parts[0].dtype.kind]
        staged = torch.empty(shape, dtype=dtype, pin_memory=self.cuda)
        np.concatenate(parts, out=staged.numpy())
        return staged.to(self.torch, non_blocking=True)

    def run(self, network: torch.nn.Module, observations: Tensor, *more: Tensor | None) -> Tensor:
        """The network's output in float32, whatever precision it is computed in."""
        inputs = [observations, *more]
        if self._in_blocks:
            inputs = [None if x is None else whole_blocks(x) for x in inputs]
        with torch.autocast(self.torch.type, torch.bfloat16, enabled=self._bf16):
            output: Tensor = network(*inputs)
        return (output if len(output) == len(observations) else output[: len(observations)]).float()

    def in_slices(self, work: Callable[[Tensor], Result], rows: Tensor) -> Iterator[Result]:
        """`work` on each slice of `rows`, in order.

        On a CPU each thread takes whole slices. Splitting every product instead would stall all
        threads whenever a worker had the core of one.
        """
        to_share = min(self._threads, len(rows) // SMALLEST_SLICE)
        slices = rows.tensor_split(max(math.ceil(len(rows) / self._slice), to_share, 1))
        return self._pool.map(work, slices) if self._threads > 1 else map(work, slices)

    def summed(self, work: Callable[[Tensor], list[Tensor]], rows: Tensor) -> list[Tensor]:
        """The sums, tensor by tensor, of `work` on each slice."""
        slices = self.in_slices(work, rows)
        totals = next(slices)
        for tensors in slices:
            torch._foreach_add_(totals, tensors)
        return totals
