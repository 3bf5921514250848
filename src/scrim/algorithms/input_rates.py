"""Lets the actor's weights for some inputs learn faster than the rest.

A trained bot's rate is so low that an input which it gains late stays unheard for hundreds of
millions of steps. A higher rate for the whole network would wear away what it knows.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch

from scrim.errors import UserError, suggestion
from scrim.models.actor_critic import Actor
from scrim.settings import Points, levels, value_at

KEY = "ppo.input_lr_factors"


class InputRates:
    def __init__(self, actor: Actor, factors: Mapping[str, Points]) -> None:
        space = actor.trunk.space
        columns = space.split(np.arange(space.size))
        self._factors: list[tuple[slice, Points]] = []
        for name, factor in factors.items():
            if set(levels(factor)) == {1}:
                continue
            if actor.trunk.encoder is not None:
                raise UserError(f"{KEY} needs policy.network = mlp.")
            if name not in columns:
                hint = suggestion(name, list(columns))
                raise UserError(f"{KEY}: the actor has no input named {name!r:.80}. {hint}")
            self._factors.append((slice(columns[name].min(), columns[name].max() + 1), factor))
        self._first = [*actor.trunk.hidden.linears, *actor.hidden.linears, actor.output][0]

    @contextmanager
    def applied(self, steps: int) -> Iterator[None]:
        """Stretches what the gradient steps inside it do to those weights."""
        weight = self._first.get_parameter("weight").detach()
        before = [weight[:, columns].clone() for columns, _ in self._factors]
        yield
        for old, (columns, factor) in zip(before, self._factors, strict=True):
            weight[:, columns] = torch.lerp(old, weight[:, columns], value_at(factor, steps))
