"""Adam, or Muon for the hidden matrices and Adam for the rest."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor

from scrim.algorithms.device import Device
from scrim.arrays import Array

MOMENTS = ("step", "exp_avg", "exp_avg_sq")  # what Adam keeps for each weight
MOMENTUM = 0.9
ADAM_SIZE = 0.2  # the usual root mean square of Adam's step, so that one rate suits both
QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan and others, 2024
ROUNDS = 5


class Optimiser:
    """The last two of `weights` are the output layer's.

    Gradients and moments never move in memory, so that a step can be a CUDA graph.
    """

    def __init__(self, weights: Sequence[Tensor], kind: str, device: Device) -> None:
        self._weights = weights
        self.size = sum(weight.numel() for weight in weights)
        self._device = device
        self._matrices = [weight for weight in weights[:-2] if weight.ndim == 2]
        self._muon = {w: {"exp_avg": torch.zeros_like(w)} for w in self._matrices if kind == "muon"}
        self._adam = {
            weight: {
                "step": torch.zeros((), device=weight.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
            for weight in weights
            if weight not in self._muon
        }
        for weight in weights:
            weight.grad = torch.zeros_like(weight)

    def set_gradient(self, flat: Tensor) -> None:
        """From its weights' gradients end to end. They are copied, since fused Adam pairs numbers
        by their place in memory, and a weight may be laid out in another order."""
        pieces = flat.split_with_sizes([weight.numel() for weight in self._weights])
        shaped = [piece.view(w.shape) for piece, w in zip(pieces, self._weights, strict=True)]
        torch._foreach_copy_(_gradients(self._weights), shaped)

    @torch.no_grad()
    def step(self, rate: Tensor, finite: Tensor, decay: float = 0.0) -> None:
        """It changes nothing unless `finite`. The hidden matrices `decay` as in AdamW."""
        if decay and self._matrices:
            torch._foreach_mul_(self._matrices, 1 - finite * rate * decay)
        weights, states = list(self._adam), self._adam.values()
        steps, means, squares = ([state[key] for state in states] for key in MOMENTS)
        torch._foreach_add_(steps, [finite.float()] * len(steps))
        # The kernel of `torch.optim.Adam`, whose Python would take seconds to import its compiler.
        torch._fused_adam_(
            *(weights, _gradients(weights), means, squares, [], steps),
            lr=rate,
            found_inf=(~finite).float(),
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        forgetting, rate = finite * (1 - MOMENTUM), finite * rate
        for weight, gradient in zip(self._muon, _gradients(self._muon), strict=True):
            gradient.nan_to_num_(0.0, 0.0, 0.0)
            momentum = self._muon[weight]["exp_avg"].lerp_(gradient, forgetting)
            direction = orthogonalised(gradient.lerp(momentum, MOMENTUM), self._device.muon_dtype)
            weight.addcmul_(direction, rate, value=-ADAM_SIZE * max(weight.shape) ** 0.5)

    def moments(self) -> list[Tensor]:
        return [value for state in (self._adam | self._muon).values() for value in state.values()]

    def arrays(self) -> dict[str, Array]:
        states = self._adam | self._muon
        return {
            f"{index}/{key}": value.to("cpu", copy=True).numpy()
            for index, weight in enumerate(self._weights)
            for key, value in states[weight].items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """They may be of the other kind, or missing."""
        states = self._adam | self._muon
        for index, weight in enumerate(self._weights):
            if all(f"{index}/{key}" in arrays for key in states[weight]):
                for key, value in states[weight].items():
                    value.copy_(torch.tensor(arrays[f"{index}/{key}"]))


def flat_gradient(loss: Tensor, weights: Sequence[Tensor], metrics: Tensor) -> Tensor:
    """Each weight's gradient end to end, and then the metrics. One tensor is quick to add up."""
    gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
    return torch.cat([*(gradient.reshape(-1) for gradient in gradients), metrics.detach()])


def _gradients(weights: Iterable[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]


def orthogonalised(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """The same singular vectors, with each singular value brought near 1.

    PyTorch's own Muon always does this in bfloat16, which most CPUs emulate, many times slower.
    """
    a, b, c = QUINTIC
    tall = len(matrix) > matrix.shape[1]
    x: Tensor = ((matrix.T if tall else matrix) / (matrix.norm() + 1e-12)).to(dtype)
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.T if tall else x).float()
