"""A saved network as a stack of layers, under the names that Scrim's networks give them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor

from scrim.algorithms.optimisers import MOMENTS
from scrim.arrays import Array
from scrim.errors import UserError
from scrim.importers.files import Archive


@dataclass
class Stack:
    """Linear layers, with a layer norm after each hidden one or after none."""

    weights: dict[str, Array]  # in the order of the file, which is its optimiser's
    sizes: list[int]  # of the input, and then of each layer
    moments: dict[str, dict[str, Array]] = field(default_factory=dict)  # Adam's, for each weight

    @property
    def layer_norm(self) -> bool:
        return "hidden.norms.0.weight" in self.weights

    @classmethod
    def of(cls, saved: Mapping[str, Any], what: str, has_output: bool = True) -> "Stack":
        """From a `state_dict()`. A trunk has no output layer."""
        modules: dict[str, dict[str, Array]] = {}
        for key, value in saved.items():
            if isinstance(value, Tensor | np.ndarray):
                module, _, name = str(key).rpartition(".")
                modules.setdefault(module, {})[name] = as_array(value)
        if not (sizes := _sizes(modules, has_output)):
            raise UserError(
                f"{what} is not a plain stack of linear layers, with or without a layer norm "
                f"before each activation. Its layers are: {', '.join(modules)[:400] or 'none'}."
            )
        weights: dict[str, Array] = {}
        linears = 0
        for layer in modules.values():
            linear = layer["weight"].ndim == 2
            linears += linear
            name = f"hidden.{'linears' if linear else 'norms'}.{linears - 1}"
            name = "output" if has_output and linears == len(sizes) - 1 else name
            weights |= {f"{name}.{key}": layer[key] for key in ("weight", "bias")}
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise UserError(f"{what} holds NaN or infinity. Import an earlier checkpoint.")
        return cls(weights, sizes)

    def take_moments(self, saved: Any) -> None:
        """Finds Adam's state for these weights by its shapes, among every optimiser saved."""
        states = list(_archived_states(saved) if isinstance(saved, Archive) else _states(saved))
        shapes = [getattr(state.get("exp_avg"), "shape", None) for state in states]
        wanted = [array.shape for array in self.weights.values()]
        for first in range(len(states)):
            if shapes[first : first + len(wanted)] == wanted:
                self.moments = {
                    name: {key: as_array(state[key]) for key in MOMENTS}
                    for name, state in zip(self.weights, states[first:], strict=False)
                }
                return

    def scale_inputs(self, mean: Array, deviation: Array) -> None:
        """Has the first layer do (input − mean) / deviation itself."""
        weight, bias = list(self.weights)[:2]
        self.weights[weight] = as_array(self.weights[weight] / deviation)
        self.weights[bias] = as_array(self.weights[bias] - self.weights[weight] @ mean)
        self.moments = {}


def as_array(value: Any) -> Array:
    return np.array(value.detach().float().numpy() if isinstance(value, Tensor) else value, "f4")


def _sizes(modules: Mapping[str, Mapping[str, Array]], has_output: bool) -> list[int]:
    """Empty unless the modules make a stack."""
    sizes: list[int] = []
    kinds, before = "", ""
    for name, module in modules.items():
        if module.keys() != {"weight", "bias"}:
            return []
        shape, place = module["weight"].shape, name.rpartition(".")[2]
        if len(shape) not in (1, 2) or module["bias"].shape != shape[:1]:
            return []
        if sizes and sizes[-1] != shape[-1]:
            return []
        if len(shape) == 2:
            sizes = [*(sizes or shape[1:]), shape[0]]
        elif place.isdecimal() and before.isdecimal() and int(place) != int(before) + 1:
            return []  # the activation comes before this norm
        kinds, before = kinds + "NL"[len(shape) - 1], place
    hidden, output = len(sizes) - 1 - has_output, "L" * has_output
    return sizes if kinds in ("L" * hidden + output, "LN" * hidden + output) else []


def _states(saved: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(saved, Mapping) and "param_groups" in saved:
        for group in saved["param_groups"]:
            yield from (saved["state"].get(index, {}) for index in group["params"])
    elif isinstance(saved, Mapping | list | tuple):
        for inner in saved.values() if isinstance(saved, Mapping) else saved:
            yield from _states(inner)


def _archived_states(saved: Archive) -> Iterator[Mapping[str, Any]]:
    """LibTorch lists a key for each weight, and keeps the weight's state under that key."""
    for name, key in saved.items():
        if ".params/" in name and isinstance(key, str):
            yield {moment: saved.get(f"state.{key}.{moment}") for moment in MOMENTS}
