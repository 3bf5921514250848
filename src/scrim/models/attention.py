"""A trunk that attends over entities. Neither their number nor their order matters to it."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from scrim.errors import UserError
from scrim.models.distributions import NEVER
from scrim.models.settings import AttentionSettings


class Attention(nn.Module):
    """`entities` is (count, features), and `present` flags the real ones. All else is the query."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]], settings: AttentionSettings) -> None:
        super().__init__()
        entities = shapes.get("entities", ())
        self.others = [name for name in shapes if name not in ("entities", "present")]
        if len(entities) != 2 or shapes.get("present") != entities[:1] or not self.others:
            raise UserError(
                'policy.network "attention" needs an observation of named arrays: entities '
                "(count, features), present (count,) and at least one more. This one has "
                f'{dict(shapes)}. For Rocket League, set game.observation = "entities".'
            )
        own, width = sum(torch.Size(shapes[name]).numel() for name in self.others), settings.width
        self.size = own + width
        self.trims = True  # an exported graph or a GPU may not, as their shapes are fixed
        self.query = nn.Sequential(nn.Linear(own, width), nn.ReLU())
        self.entities = nn.Sequential(
            nn.Linear(entities[1], width), nn.ReLU(), nn.Linear(width, width), nn.LayerNorm(width)
        )
        self.blocks = nn.ModuleList(_Block(width, settings.heads) for _ in range(settings.blocks))

    def forward(self, parts: Mapping[str, Tensor]) -> Tensor:
        own = torch.cat([parts[name].flatten(1) for name in self.others], dim=1)
        present, rows = parts["present"] > 0, parts["entities"]
        if self.trims and rows.is_cpu:
            used = present.any(dim=0)  # so that a small mode does not pay for the padding
            present, rows = present[:, used], rows[:, used]
        x, entities = self.query(own), self.entities(rows)
        for block in self.blocks:
            x = block(x, entities, present)
        return torch.cat([own, x], dim=1)


class _Block(nn.Module):
    """With one query, the key and value projections fold into `probes` and `mix`."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._width = width
        self.probes = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, heads * width))
        self.mix = nn.Sequential(
            nn.Linear(heads * width, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, x: Tensor, entities: Tensor, present: Tensor) -> Tensor:
        probes = self.probes(x).view(x.shape[0], -1, self._width) * self._width**-0.5
        scores = (probes @ entities.transpose(1, 2)).masked_fill(~present[:, None], NEVER)
        seen = (scores.softmax(dim=-1) * present[:, None]) @ entities
        mixed: Tensor = self.mix(seen.flatten(1))
        return x + mixed
