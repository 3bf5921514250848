"""CUDA graphs: a function's kernels, recorded once for each shape and then launched as one.

Two facts of PyTorch shape this file. The graphs that were recorded on a stream use one cuBLAS
workspace, which newer versions free with the first of them to go. And older versions refuse to
replay any graph while another thread records.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Recorder:
    """All the graphs of one thread. They share a stream and their memory, and go together."""

    def __init__(self, priority: int) -> None:
        self.replaying = threading.Lock()
        self._priority = priority
        self._graphs: dict[object, _Graph | None] = {}
        self._pool: Any = None

    @cached_property
    def _stream(self) -> torch.cuda.Stream:
        """PyTorch hands out the same 32 of each priority in turn, so only this one is taken."""
        return torch.cuda.Stream(priority=self._priority)  # type: ignore[no-untyped-call]

    def run(self, function: Callable[..., Tensor], *args: Any, **kwargs: Tensor) -> Tensor:
        """The function is run as usual at the first call of a shape, and recorded at the second.

        It must read nothing back from the device, and its shapes must follow from its arguments'.
        """
        values = [*args, *kwargs.values()]
        key = (function, *kwargs, *(v.shape if isinstance(v, Tensor) else v for v in values))
        if key not in self._graphs:
            output = self._warm_up(function, args, kwargs)
            self._graphs[key] = None
            return output
        if not self._graphs[key]:
            self._record(key, function, args, kwargs)
        with self.replaying:
            graph = self._graphs[key]
            assert graph
            torch._foreach_copy_(graph.inputs, [v for v in values if isinstance(v, Tensor)])
            graph.graph.replay()
            return graph.output.clone()

    def clear(self) -> None:
        """Lets go of its graphs and their memory. Call it from its own thread."""
        with _alone():  # older versions cannot empty the cache during a recording
            self._forget()
            torch.cuda.empty_cache()

    def _forget(self) -> None:
        if self._pool:
            torch.cuda.synchronize()  # one may still be running
        self._graphs, self._pool = {}, None

    def _warm_up(
        self, function: Callable[..., Tensor], args: tuple[Any, ...], kwargs: dict[str, Tensor]
    ) -> Tensor:
        """Libraries set themselves up on a stream's first use, which a graph cannot record."""
        current = torch.cuda.current_stream()
        with torch.cuda.stream(self._stream):
            self._stream.wait_stream(current)
            try:
                return function(*args, **kwargs)
            finally:
                current.wait_stream(self._stream)

    def _record(
        self,
        key: object,
        function: Callable[..., Tensor],
        args: tuple[Any, ...],
        kwargs: dict[str, Tensor],
    ) -> None:
        args = tuple(v.clone() if isinstance(v, Tensor) else v for v in args)
        kwargs = {name: value.clone() for name, value in kwargs.items()}
        inputs = [v for v in (*args, *kwargs.values()) if isinstance(v, Tensor)]
        with _alone(), torch.cuda.stream(self._stream):
            self._pool = self._pool or torch.cuda.graph_pool_handle()
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                try:
                    output = function(*args, **kwargs)
                finally:
                    graph.capture_end()
            except torch.OutOfMemoryError:
                del graph  # now, and not with the traceback, when there may be new graphs
                self._forget()
                raise
            self._graphs[key] = _Graph(graph, inputs, output)


LEARNING, INFERENCE = Recorder(priority=0), Recorder(priority=-1)


@cache
def priority_stream() -> torch.cuda.Stream:
    """For inference, whose work goes ahead of an update's. No graph is recorded on it."""
    return torch.cuda.Stream(priority=-1)  # type: ignore[no-untyped-call]


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    with LEARNING.replaying, INFERENCE.replaying:
        yield


def bucket(rows: int) -> int:
    """The rows to pad to, so that few shapes occur. It adds an eighth at most, above 512."""
    step = max(1 << max(rows.bit_length() - 4, 0), 64)
    return -(-rows // step) * step
