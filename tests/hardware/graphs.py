"""CUDA graphs on the CPU, with the rules that they have on a card.

A recording notes PyTorch's operations and their tensors, and has no effect. A replay repeats those
operations on those tensors, and runs none of the function's Python.
"""

import contextlib
import itertools
import threading
from collections import Counter
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from scrim.algorithms.device import Device
from scrim.hardware import cuda_graphs

STREAMS = 32  # of each priority
READ_BACK = ("_local_scalar_dense", "item", "nonzero", "masked_select", "lift_fresh")


class Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.overwritten = [], []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs, schema = kwargs or {}, op._schema
        if op.overloadpacket.__name__ in READ_BACK:
            raise RuntimeError(f"{op} is not permitted when a stream is capturing")
        given = dict(zip((own.name for own in schema.arguments), args, strict=False)) | kwargs
        reshapes = op.is_view or torch.Tag.inplace_view in op.tags
        for own in () if reshapes else schema.arguments:
            if own.alias_info and own.alias_info.is_write:
                self.overwritten += [(t.data, t.clone()) for t in tree_leaves(given[own.name])]
        result = op(*args, **kwargs)
        if not reshapes:
            self.calls.append((op, *tree_map_only(torch.Tensor, alias, (args, kwargs, result))))
        return result


def alias(tensor):
    return tensor.data


class Graph:
    def __init__(self, card):
        self.card, self.workspace = card, None

    def capture_begin(self, pool, capture_error_mode):
        assert not self.card.recording, "two recordings at once"
        self.card.recording, self.stream = True, self.card.current()
        self.workspace = self.card.workspaces[self.stream.id]
        self.recording = Recording().__enter__()

    def capture_end(self):
        self.recording.__exit__(None, None, None)
        for tensor, before in reversed(self.recording.overwritten):
            tensor.copy_(before)
        self.card.recording = False
        self.card.recorded += 1

    @torch.no_grad()
    def replay(self):
        assert not self.card.recording, "Offset increment outside graph capture"
        assert self.workspace == self.card.workspaces[self.stream.id], "its workspace was freed"
        for op, args, kwargs, result in self.recording.calls:
            fresh = op(*args, **kwargs)
            for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                if isinstance(old, torch.Tensor) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)
        self.card.replays += 1

    def __del__(self):
        if self.workspace is not None:
            self.card.workspaces[self.stream.id] += 1


class Card:
    def __init__(self):
        self.recording, self.recorded, self.replays = False, 0, 0
        self.workspaces, self._streams, self._local = (
            Counter(),
            itertools.count(),
            threading.local(),
        )

    def new_stream(self, priority=0):
        number = priority, next(self._streams) % STREAMS
        return SimpleNamespace(id=number, wait_stream=lambda other: None)

    def current(self):
        return getattr(self._local, "stream", None) or SimpleNamespace(wait_stream=lambda _: None)

    @contextlib.contextmanager
    def on_stream(self, stream):
        self._local.stream = stream
        try:
            yield
        finally:
            self._local.stream = None

    def require_no_recording(self):
        assert not self.recording, "not permitted when a stream is capturing"


def simulate_graphs(monkeypatch):
    """From now on, the CPU is a device that can record."""
    card = Card()
    for name, value in {
        "Stream": card.new_stream,
        "stream": card.on_stream,
        "current_stream": card.current,
        "CUDAGraph": lambda: Graph(card),
        "graph_pool_handle": object,
        "synchronize": card.require_no_recording,
        "empty_cache": card.require_no_recording,
    }.items():
        monkeypatch.setattr(torch.cuda, name, value)
    monkeypatch.setattr(Device, "_can_record", lambda self: True)
    for recorder, priority in ((cuda_graphs.LEARNING, 0), (cuda_graphs.INFERENCE, -1)):
        monkeypatch.setattr(recorder, "__dict__", vars(cuda_graphs.Recorder(priority)))
    return card
