"""Adam, or Muon for the hidden matrices and Adam for the rest."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from scrim.arrays import Array

MOMENTS = ("step", "exp_avg", "exp_avg_sq")
MOMENTUM = 0.9
ADAM_SIZE = 0.2  # the usual root mean square of Adam's step, so that one rate suits both
QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan and others, 2024
ROUNDS = 5


class Optimiser:
    """The last two of `weights` are the output layer's. Muon computes in `dtype`."""

    def __init__(self, weights: Sequence[Tensor], kind: str, dtype: torch.dtype) -> None:
        self._weights = weights
        self._dtype = dtype
        hidden = weights[:-2] if kind == "muon" else ()
        self._momenta = {w: torch.zeros_like(w) for w in hidden if w.ndim == 2}
        self._adam = torch.optim.Adam([w for w in weights if w not in self._momenta], fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for weight, momentum in self._momenta.items():
            assert weight.grad is not None
            ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            direction = orthogonalised(ahead, self._dtype)
            weight.add_(direction, alpha=-rate * ADAM_SIZE * max(weight.shape) ** 0.5)

    def arrays(self) -> dict[str, Array]:
        states = self._adam.state | {w: {"exp_avg": m} for w, m in self._momenta.items()}
        return {
            f"{index}/{key}": value.cpu().numpy()
            for index, weight in enumerate(self._weights)
            for key, value in states.get(weight, {}).items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """They may be of the other kind, or missing."""
        for index, weight in enumerate(self._weights):
            state = {
                key: torch.tensor(arrays[f"{index}/{key}"], device=weight.device)
                for key in MOMENTS
                if f"{index}/{key}" in arrays
            }
            if weight in self._momenta and state:
                self._momenta[weight].copy_(state["exp_avg"])
            elif len(state) == len(MOMENTS):
                self._adam.state[weight] = state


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
