"""CUDA graphs: a function's kernels, recorded once for each shape and then launched as one."""

import gc
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

_RECORDING = threading.Lock()  # the learner and inference each have a thread


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Graphed:
    """The function must read nothing back from the device, and its shapes must follow from its
    arguments' alone. It is run as usual for the first call of a shape, and recorded at the second.
    """

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self.clear()

    def clear(self) -> None:
        """Lets go of the graphs' memory."""
        self._graphs: dict[object, _Graph | None] = {}
        self._pool = torch.cuda.graph_pool_handle()  # shared, since one graph runs at a time

    def __call__(self, *args: Any, **kwargs: Tensor) -> Tensor:
        values = [*args, *kwargs.values()]
        key = (*kwargs, *(v.shape if isinstance(v, Tensor) else v for v in values))
        if key not in self._graphs:
            outputs = self._warm_up(args, kwargs)
            self._graphs[key] = None
            return outputs
        graph = self._graphs[key] = self._graphs[key] or self._record(args, kwargs)
        torch._foreach_copy_(graph.inputs, [v for v in values if isinstance(v, Tensor)])
        graph.graph.replay()
        return graph.output.clone()

    def _warm_up(self, args: tuple[Any, ...], kwargs: dict[str, Tensor]) -> Tensor:
        """Libraries set themselves up on a stream's first use, which a graph cannot record."""
        current = torch.cuda.current_stream()
        with _RECORDING, torch.cuda.stream(self._stream):
            self._stream.wait_stream(current)
            try:
                return self._function(*args, **kwargs)
            finally:
                current.wait_stream(self._stream)

    def _record(self, args: tuple[Any, ...], kwargs: dict[str, Tensor]) -> _Graph:
        args = tuple(v.clone() if isinstance(v, Tensor) else v for v in args)
        kwargs = {name: value.clone() for name, value in kwargs.items()}
        graph = torch.cuda.CUDAGraph()
        with _RECORDING, torch.cuda.stream(self._stream):
            gc.disable()  # freeing an old graph in the middle would spoil this one
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                outputs = self._function(*args, **kwargs)
            finally:
                gc.enable()
                graph.capture_end()
        return _Graph(
            graph, [v for v in (*args, *kwargs.values()) if isinstance(v, Tensor)], outputs
        )


def bucket(rows: int) -> int:
    """The rows to pad to, so that few shapes occur. It adds an eighth at most, above 512."""
    step = max(1 << max(rows.bit_length() - 4, 0), 64)
    return -(-rows // step) * step
