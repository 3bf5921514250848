"""The trunk of Necto and Nexto: one query that attends over the entities.

With one query, nothing need be projected for each entity. A head's score for entity e is
q · (Wk e) = (Wkᵀ q) · e, and its output is Σ a (Wv e) = Wv (Σ a e). The key's bias adds the same to
every score. The entities' norm folds into those projections too, all but one factor an entity.
"""

from collections.abc import Mapping
from typing import TypeAlias

import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from scrim.games.rocket.bots.entities import FEATURES, QUERY
from scrim.hardware.dense import dense

Weights: TypeAlias = Mapping[str, Tensor]
HEADS = 4
EPSILON = 1e-5  # of their norms
CHUNK = 64  # seats at a time; the entities of more would not stay in the cache


def layer(weights: Weights, name: str, x: Tensor, relu: bool = False) -> Tensor:
    return dense(x, weights[f"{name}.weight"], weights[f"{name}.bias"], relu)


def mlp(weights: Weights, name: str, layers: int, x: Tensor) -> Tensor:
    for number in range(layers):
        x = layer(weights, f"{name}.{2 * number}", x, relu=True)
    return x


class Perceiver:
    def __init__(self, weights: Weights, blocks: int, normed: bool) -> None:
        self._weights = weights
        self._normed = normed
        self._blocks = [_Block(weights, f"net.earl.blocks.{n}", normed) for n in range(blocks)]

    def __call__(self, inputs: Tensor) -> Tensor:
        """Rows of a query and then the entities, to (batch, width)."""
        chunks = torch.split(inputs, CHUNK) if inputs.is_cpu else [inputs]
        return torch.cat(list(map(self._attend, chunks)))

    def _attend(self, inputs: Tensor) -> Tensor:
        queries = inputs[:, :QUERY].contiguous()
        entities = inputs[:, QUERY:].contiguous().view(len(inputs), -1, FEATURES)
        x = mlp(self._weights, "net.earl.query_preprocess", 2, queries)
        entities = mlp(self._weights, "net.earl.key_value_preprocess", 2, entities)
        scales = _inverse_deviations(entities)[:, None] if self._normed else 1.0
        for block in self._blocks:
            x = block(x, entities, scales)
        return x.relu_()


def _inverse_deviations(x: Tensor) -> Tensor:
    """Along the last axis. These two passes take a quarter of the time of `layer_norm`."""
    mean_square: Tensor = torch.linalg.vector_norm(x, dim=-1).square_() / x.shape[-1]
    return (mean_square - x.mean(dim=-1).square_()).add_(EPSILON).rsqrt_()


class _Block:
    def __init__(self, weights: Weights, name: str, normed: bool) -> None:
        self._own = own = {key.removeprefix(f"{name}."): value for key, value in weights.items()}
        self._normed = normed
        self._query, key, value = own["attention.in_proj_weight"].chunk(3)
        self._query_bias, _, self._value_bias = own["attention.in_proj_bias"].chunk(3)
        if normed:
            self._value_bias = self._value_bias + value @ own["norm2.bias"]
            key, value = key * own["norm2.weight"], value * own["norm2.weight"]
            key, value = (matrix - matrix.mean(dim=1, keepdim=True) for matrix in (key, value))
        self._key = key.view(HEADS, -1, len(key)) * (len(key) / HEADS) ** -0.5
        self._value = value.view(HEADS, -1, len(key)).mT.contiguous()

    def __call__(self, x: Tensor, entities: Tensor, scales: Tensor | float) -> Tensor:
        query = dense(self._norm("norm1", x), self._query, self._query_bias)
        probes = query.view(len(x), HEADS, -1).transpose(0, 1) @ self._key  # (heads, batch, width)
        attention = (probes.transpose(0, 1) @ entities.mT * scales).softmax(dim=-1) * scales
        values = (attention @ entities).transpose(0, 1) @ self._value
        values = values.transpose(0, 1).flatten(1) + self._value_bias
        x = x + layer(self._own, "attention.out_proj", values)
        hidden = layer(self._own, "linear1", self._norm("norm3", x), relu=True)
        return x + layer(self._own, "linear2", hidden)

    def _norm(self, name: str, x: Tensor) -> Tensor:
        if not self._normed:
            return x
        return layer_norm(x, x.shape[-1:], self._own[f"{name}.weight"], self._own[f"{name}.bias"])
