"""Fits a network's weights into a larger network, which then computes the same function.

A new input begins with weights of 0. A new unit keeps its random inputs, and the old units begin
by ignoring it (after Net2Net; Chen, Goodfellow and Shlens, 2016).
"""

from collections.abc import Mapping

import numpy as np
import torch

from scrim.arrays import Array, Ints
from scrim.models.actor_critic import Layers, Network
from scrim.models.attention import Attention
from scrim.models.weights import weights_of

IDLE = 0.1  # what a new unit holds after a layer norm. Above 0, so that a ReLU lets it learn


class Growth:
    """`weights` are the saved ones at the size of `network`, whose own fill the new room.

    `inputs` has the place of each saved input, a critic's extras last. Raises ValueError for
    weights that do not fit.
    """

    def __init__(self, network: Network, saved: Mapping[str, Array], inputs: Ints) -> None:
        self.weights = weights_of(network)
        self._saved = saved
        self._places: dict[str, tuple[Ints, ...]] = {}  # of the saved numbers, along each axis
        trunk, size = network.trunk, network.trunk.space.size
        inputs, extras = inputs[inputs < size], inputs[inputs >= size] - size
        # What the next layer reads: the places of the old units, and any that are constant.
        self._columns, self._idle = inputs, np.zeros(0, np.int64)
        self._idle_output = 0.0
        for name in self.weights:
            if name.startswith(("trunk.normaliser.", "extras.normaliser.")):
                self._saved = {name: np.zeros(0), **self._saved}  # it may have had no extras
                self._put(name, inputs if name.startswith("trunk") else extras)
        if isinstance(trunk.encoder, Attention):
            self._attention(trunk.encoder, trunk.space.split(np.arange(size)))
        elif trunk.encoder:
            if not np.array_equal(inputs, np.arange(size)):
                raise ValueError("only the networks mlp and attention can gain inputs")
            self._columns = np.arange(trunk.hidden.sizes[0])
        self._layers("trunk.hidden", trunk.hidden)
        self._columns = np.concatenate([self._columns, trunk.hidden.size + extras])
        self._layers("hidden", network.hidden)
        self._linear("output")
        for name in (saved.keys() | self.weights.keys()) - self._places.keys():
            if name not in self.weights:
                raise ValueError(f"there is no longer a {name}")
            self._put(name, *map(np.arange, self.weights[name].shape))

    def padded(self, name: str, saved: Array, filler: float) -> Array:
        """Numbers that go with a saved weight, such as an optimiser's, at its new size."""
        result = np.full_like(self.weights[name], filler)
        result[np.ix_(*self._places[name])] = saved
        return result

    def _attention(self, attention: Attention, numbers: Mapping[str, Ints]) -> None:
        """All but the entities goes into the query, and also past it."""
        own = np.concatenate([numbers[name].ravel() for name in attention.others])
        columns = np.searchsorted(own, self._columns[np.isin(self._columns, own)])
        self._columns = columns
        self._linear("trunk.encoder.query.0")
        self._columns = np.concatenate([columns, np.arange(len(own), attention.size)])

    def _layers(self, prefix: str, layers: Layers) -> None:
        for number in range(len(layers.linears)):
            linear = f"{prefix}.linears.{number}"
            if number and f"{linear}.bias" not in self._saved:
                # A ReLU leaves what has been through one as it is.
                same = np.eye(len(self._columns), dtype=np.float32)
                self._saved = {
                    **self._saved,
                    f"{linear}.weight": same,
                    f"{linear}.bias": 0 * same[0],
                }
            self._linear(linear)
            if layers.norms:
                self._norm(f"{prefix}.norms.{number}", linear)
                self._idle_output = float(layers.activation(torch.tensor(IDLE)))

    def _linear(self, name: str) -> None:
        weight, bias = (self.weights[f"{name}.{part}"] for part in ("weight", "bias"))
        rows = np.arange(min(len(self._saved.get(f"{name}.bias", ())), len(bias)))
        # Random weights on the constant units give each of them a gradient of its own.
        on_idle = weight[np.ix_(rows, self._idle)]
        weight[rows] = 0
        weight[np.ix_(rows, self._idle)] = on_idle
        self._put(f"{name}.weight", rows, self._columns)
        self._put(f"{name}.bias", rows)
        bias[rows] -= on_idle.sum(axis=1) * self._idle_output
        self._columns = rows

    def _norm(self, name: str, linear: str) -> None:
        """New units begin as the mean of the old ones, which leaves that mean alone. They thin
        out the variance, and a scale makes up for that."""
        old, width = len(self._columns), len(self.weights[f"{name}.bias"])
        scale = (width / old) ** 0.5
        self.weights[f"{name}.bias"][old:] = IDLE
        for part in ("weight", "bias"):
            self._put(f"{name}.{part}", self._columns)
            values = self.weights[f"{linear}.{part}"]
            values[old:] = values[:old].mean(axis=0)
            values *= scale
        self.weights[f"{name}.weight"][:old] /= scale
        self._idle = np.arange(old, width)

    def _put(self, name: str, *places: Ints) -> None:
        saved, due = self._saved.get(name), tuple(map(len, places))
        if saved is None or saved.shape != due:
            raise ValueError(f"{name} was saved as {getattr(saved, 'shape', None)}, not as {due}")
        self.weights[name][np.ix_(*places)] = saved
        self._places[name] = places
