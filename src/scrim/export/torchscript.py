"""A policy as a TorchScript file.

Newer PyTorch has taken `trace_module` and `load` out of `torch.jit`. The modules that define them
are there in old and new alike.
"""

import io
from typing import Any

import torch
from torch import Tensor, nn

from scrim.export.portable import Exported, Portable, Run, convert
from scrim.models.policy import Policy


def to_torchscript(policy: Policy) -> Exported:
    return convert(policy, [_traced], _read)


class _Methods(nn.Module):
    """Calling it gives the logits alone, as callers of a bot's network expect."""

    def __init__(self, network: Portable) -> None:
        super().__init__()
        self.network = network
        self._size = network.actor.model_spec.observation_space.size

    def _outputs(self, observation: Tensor) -> Any:
        # A trace keeps no `if`. It keeps this view, which fails for rows of another length.
        return self.network(observation.reshape(observation.shape[0], self._size))

    def forward(self, observation: Tensor) -> Any:
        return self._outputs(observation)[0]

    def action(self, observation: Tensor) -> Any:
        return self._outputs(observation)[1]

    def probabilities(self, observation: Tensor) -> Any:
        return self._outputs(observation)[2]

    deviation = probabilities


def _traced(network: Portable, example: Tensor, metadata: str) -> bytes:
    from torch.jit._trace import trace_module

    examples = dict.fromkeys(["forward", *network.names[1:]], example)
    traced = trace_module(_Methods(network).eval(), examples, check_trace=False)  # type: ignore[no-untyped-call]
    return bytes(traced.save_to_buffer(_extra_files={"scrim.json": metadata}))


def _read(data: bytes) -> Run:
    from torch.jit._serialization import load

    loaded = load(io.BytesIO(data))  # type: ignore[no-untyped-call]
    methods = loaded, loaded.action, getattr(loaded, "deviation", None) or loaded.probabilities
    return lambda observations: [run(torch.from_numpy(observations)).numpy() for run in methods]
