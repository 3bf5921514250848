"""Whether there is a GPU to use."""

import torch

from scrim.errors import UserError


def require_cuda(setting: str, instead: str) -> None:
    if not torch.cuda.is_available():
        raise UserError(
            f"{setting} is cuda, but PyTorch finds no CUDA device. Install a CUDA build of "
            f"PyTorch, or set {setting}={instead}."
        )
