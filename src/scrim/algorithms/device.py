"""Where the learner computes, and how it spreads the work."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial, reduce
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scrim.algorithms.settings import PPOSettings
from scrim.arrays import Array
from scrim.hardware.cuda import CudaSupport, cuda_support, require_cuda, stay_on_the_card
from scrim.hardware.cuda_graphs import LEARNING, Recorder, bucket
from scrim.hardware.dense import RECENT_AMD, whole_blocks
from scrim.hardware.machine import cores
from scrim.models.actor_critic import ActorCritic

CPU_SLICE = 1024  # its activations stay in the cache
CUDA_SLICE = 65_536
SLICE_MEMORY = 0.1  # of the card's free memory; gradients, graphs and rollouts need the rest
SMALLEST_SLICE = 256  # below this a thread costs more than it saves
MAX_THREADS = 8
DTYPES = {"f": torch.float32, "u": torch.uint8, "i": torch.int64, "b": torch.bool}


class Device:
    def __init__(self, settings: PPOSettings) -> None:
        if settings.device == "cuda":
            require_cuda()
        self.cuda, self.problem = CudaSupport(False) if settings.device == "cpu" else cuda_support()
        self.torch = torch.device("cuda" if self.cuda else "cpu")
        self.warn: Callable[[str], None] = print
        self.settings = settings
        self.change()
        self._auto_slice = settings.slice_steps == "auto"
        self.slice_steps = CPU_SLICE if settings.slice_steps == "auto" else settings.slice_steps
        self.short_of_memory = False  # another thread may say so
        self.use_threads(
            min(cores(), MAX_THREADS) if settings.threads == "auto" else settings.threads
        )

    def change(self, **changes: object) -> None:
        """Takes another `precision` or `cuda_graphs`."""
        self.settings = settings = self.settings.model_copy(update=changes)
        amd = RECENT_AMD and not self.cuda
        quick_bf16 = torch.cuda.is_bf16_supported(including_emulation=False) if self.cuda else amd
        self.bf16 = quick_bf16 if settings.precision == "auto" else settings.precision == "bf16"
        self.muon_dtype = torch.bfloat16 if quick_bf16 and self.bf16 else torch.float32
        self.uses_graphs = self._can_record() and settings.cuda_graphs
        self._in_blocks = amd or (self.bf16 and not self.cuda)  # bf16 is oneDNN's on any CPU
        if self._can_record():
            LEARNING.clear()  # of the old settings, or of a learner that this process is done with

    def _can_record(self) -> bool:
        return self.cuda

    def __str__(self) -> str:
        name = torch.cuda.get_device_name() if self.cuda else "the CPU"
        return f"{name} in bf16" if self.bf16 else name

    def use_threads(self, count: int) -> None:
        self._threads = 1 if self.cuda else count
        self._pool = ThreadPoolExecutor(
            self._threads, initializer=torch.set_num_threads, initargs=(1,)
        )

    def limit_memory(self) -> None:
        """Before each update, since other programs come and go."""
        if self.cuda:
            stay_on_the_card()

    def fit_slices_to(self, model: ActorCritic) -> None:
        if self.cuda and self._auto_slice:
            rows = SLICE_MEMORY * torch.cuda.mem_get_info()[0] / model.activation_bytes()
            self.slice_steps = int(np.clip(rows, SMALLEST_SLICE, CUDA_SLICE))

    def upload(self, array: Array) -> Tensor:
        return self.join([array])

    def join(self, parts: Sequence[Any]) -> Tensor:
        """Arrays, or tensors that are there already, end to end on the device."""
        tensors: list[Tensor] = []
        for there, group in groupby(parts, lambda part: isinstance(part, Tensor)):
            alike = list(group)
            tensors += (
                [part.to(self.torch) for part in alike] if there else [self._upload_joined(alike)]
            )
        return tensors[0] if len(tensors) == 1 else torch.cat(tensors)

    def _upload_joined(self, parts: list[Array]) -> Tensor:
        shape = (sum(map(len, parts)), *parts[0].shape[1:])
        staged = torch.empty(shape, dtype=DTYPES[parts[0].dtype.kind], pin_memory=self.cuda)
        np.concatenate(parts, out=staged.numpy())
        return staged.to(self.torch, non_blocking=True)

    def run(
        self, network: Callable[..., Tensor], observations: Tensor, *more: Tensor | None
    ) -> Tensor:
        """The network's output in float32, whatever precision it is computed in."""
        inputs = [observations, *more]
        if self._in_blocks:
            inputs = [None if x is None else whole_blocks(x) for x in inputs]
        in_bf16 = partial(torch.autocast, self.torch.type, torch.bfloat16, cache_enabled=False)
        with in_bf16() if self.bf16 else nullcontext():
            output = network(*inputs)
        return (output if len(output) == len(observations) else output[: len(observations)]).float()

    def graphed(
        self,
        function: Callable[..., Tensor],
        fixed_shapes: bool = True,
        recorder: Recorder = LEARNING,
    ) -> Callable[..., Tensor]:
        """The function as a CUDA graph, where and while it can be one."""

        def run(*args: Any, **kwargs: Tensor) -> Tensor:
            if self.uses_graphs and fixed_shapes:
                return recorder.run(function, *args, **kwargs)
            return function(*args, **kwargs)

        return run

    def padded(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Enough rows for a graph's fixed shape, and for each a 1, or a 0 if it is padding."""
        if not (self.uses_graphs and len(rows)):
            return rows, torch.ones(len(rows), device=self.torch)
        places = torch.arange(bucket(len(rows)), device=self.torch)
        return rows[places % len(rows)], (places < len(rows)).float()

    def concatenated(self, work: Callable[..., Tensor], *columns: Tensor) -> Tensor:
        """`work` on each slice of the columns, end to end."""
        return self._sliced(work, columns, lambda parts, _: torch.cat(list(parts)))

    def summed(self, work: Callable[[Tensor], Tensor], rows: Tensor, parts: int = 1) -> Tensor:
        """(parts, size): for each equal part of the rows, the sum of `work` on its slices."""

        def add_up(found: Iterator[Tensor], count: int) -> Tensor:
            each = count // parts
            return torch.stack([reduce(Tensor.add_, islice(found, each)) for _ in range(parts)])

        return self._sliced(work, [rows], add_up, parts)

    def free_memory(self) -> None:
        """After the device ran out of it: halves the slice, and lets go of what can be remade."""
        self.slice_steps, self.short_of_memory = max(self.slice_steps // 2, 1), False
        LEARNING.clear()
        self.warn(f"The GPU ran out of memory. Slices are now {self.slice_steps:,} steps.")

    def _sliced(
        self,
        work: Callable[..., Tensor],
        columns: Sequence[Tensor],
        combine: Callable[[Iterator[Tensor], int], Tensor],
        multiple: int = 1,
    ) -> Tensor:
        """On a CPU each thread takes whole slices. Splitting every product instead would stall all
        threads whenever a worker had the core of one.
        """
        rows, each = len(columns[0]), self._pool.map if self._threads > 1 else map
        if self.short_of_memory:
            self.free_memory()
        while True:
            to_share = min(self._threads, rows // SMALLEST_SLICE)
            count = max(math.ceil(rows / self.slice_steps), to_share, 1)
            count += -count % multiple
            try:
                return combine(
                    each(work, *(column.tensor_split(count) for column in columns)), count
                )
            except torch.OutOfMemoryError:
                if self.slice_steps == 1:
                    raise
            self.slice_steps = min(self.slice_steps, math.ceil(rows / count))
            self.free_memory()
