"""Graphics cards and PyTorch builds that the machine under test does not have."""

import torch

from scrim.hardware import nvidia

GTX_1080 = nvidia.Card("NVIDIA GeForce GTX 1080", (6, 1), "581.57")
RTX_4070 = nvidia.Card("NVIDIA GeForce RTX 4070", (8, 9), "581.57")
RTX_5080 = nvidia.Card("NVIDIA GeForce RTX 5080", (12, 0), "581.57")
CUDA_12_6 = ["sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90"]
CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


def pretend(monkeypatch, card, kernels, cuda="13.0"):
    """With no `kernels`, PyTorch does not see the card at all."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(nvidia, "cards", lambda: [card])
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: kernels is not None)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: kernels)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: card.capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda *_: card.name)
