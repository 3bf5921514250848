"""A residual trunk. Scrim adds the actor's and the critic's own layers, and their outputs."""

import math

import torch
from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, shapes: dict[str, tuple[int, ...]], width: int = 128, blocks: int = 2):
        super().__init__()
        self.embed = nn.Linear(sum(map(math.prod, shapes.values())), width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(blocks)
        )

    def forward(self, parts: dict[str, Tensor]) -> Tensor:
        """Each part is (batch, *shape), and the result (batch, features)."""
        x = self.embed(torch.cat([part.flatten(1) for part in parts.values()], dim=1))
        for block in self.blocks:
            x = x + block(x)
        return x.relu()
