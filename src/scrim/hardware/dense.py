"""A network's dense layers, by the library that is fastest on this CPU.

PyTorch multiplies float32 with MKL, which on AMD's Zen 5 has half the speed of oneDNN, its other
library. But oneDNN compiles and keeps code for each shape that it meets, at 3 ms and 1 MB a time,
so it is only given whole blocks of rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from scrim.arrays import Array, Floats
from scrim.hardware.machine import made_by_amd

BLOCK = 32  # rows
# Those with AVX-512, which is Zen 4 and later. All of them compute in bfloat16 too.
RECENT_AMD = (
    made_by_amd()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)


def whole_blocks(x: Tensor) -> Tensor:
    """With its last row repeated to fill a block, as a network need not make sense of zeros."""
    if missing := -len(x) % BLOCK:
        return torch.cat([x, x[-1:].expand(missing, *x.shape[1:])])
    return x


def in_numpy(
    network: Callable[[Tensor], Tensor], inputs: Array, device: torch.device | str = "cpu"
) -> Floats:
    """A network's outputs, for a caller that has only arrays."""
    with torch.inference_mode():
        x = torch.from_numpy(inputs).to(device)
        blocks = RECENT_AMD and x.is_cpu and len(x) > BLOCK
        return np.asarray(network(whole_blocks(x) if blocks else x)[: len(x)].cpu())


def dense(x: Tensor, weight: Tensor, bias: Tensor, relu: bool = False) -> Tensor:
    """x Wᵀ + b, along the last axis of x."""
    if not (RECENT_AMD and _suits_onednn(x)):
        return linear(x, weight, bias).relu_() if relu else linear(x, weight, bias)
    if torch.is_grad_enabled():
        y: Tensor = _Learning.apply(x, weight, bias, relu)
        return y
    return _onednn(x, weight, bias, relu)


def _suits_onednn(x: Tensor) -> bool:
    rows = x.shape[0]
    return (
        isinstance(rows, int)  # which it is not while a network is being exported
        and rows > 0
        and rows % BLOCK == 0
        and x.is_cpu
        and x.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
    )


def _onednn(x: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    y: Tensor = torch.ops.mkldnn._linear_pointwise(
        x, weight, bias, "relu" if relu else "none", [], ""
    )
    return y


class _Learning(torch.autograd.Function):
    """PyTorch has no gradient for oneDNN's layer. Three quarters of training's products pass
    through here, and through MKL they would take over twice as long on Zen 5."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        y = _onednn(x, weight, bias, relu)
        context.save_for_backward(x, weight, y if relu else None)
        return y

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        x, weight, y = context.saved_tensors
        if y is not None:
            gradient = torch.ops.aten.threshold_backward(gradient, y, 0)
        x_gradient = _onednn(gradient, weight.T) if context.needs_input_grad[0] else None
        x, gradient = x.flatten(0, -2).contiguous(), gradient.flatten(0, -2).contiguous()
        # The first factor is copied to transpose it, so that should be the smaller.
        if x.shape[1] < gradient.shape[1]:
            weight_gradient = _onednn(x.T, gradient.T).T.contiguous()
        else:
            weight_gradient = _onednn(gradient.T, x.T)
        return x_gradient, weight_gradient, gradient.sum(dim=0), None
