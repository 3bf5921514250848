"""A Stable-Baselines3 zip: its tensors, and the plain text beside each of its pickled settings."""

import io
import json
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.importers.files import MAX_JSON_BYTES, read_tensors, reading
from scrim.importers.stacks import Stack, as_array
from scrim.storage.torchscript import require_bounded

SETTINGS, WEIGHTS, OPTIMISER = "data", "policy.pth", "policy.optimizer.pth"
ACTIVATIONS = {"Tanh": "tanh", "ReLU": "relu", "LeakyReLU": "leaky_relu"}
ACTIVATIONS |= {"SiLU": "silu", "GELU": "gelu"}
# How the names of each network's weights begin.
TRUNK = ("mlp_extractor.shared_net.",)
ACTOR = ("mlp_extractor.policy_net.", "action_net.")
CRITIC = ("mlp_extractor.value_net.", "value_net.")
LOG_DEVIATION = "log_std"
STEEPNESS = 1.4  # tanh(this × x) stays within 0.12 of x clipped to ±1


@dataclass
class SB3Model:
    actor: Stack
    critic: Stack
    trunk: Stack | None
    activation: str
    steps: Any
    remarks: list[str]


def is_sb3(path: Path) -> bool:
    with reading(path):
        if not zipfile.is_zipfile(path):
            return False
        with zipfile.ZipFile(path) as archive:
            return {SETTINGS, WEIGHTS} <= set(archive.namelist())


def read_sb3(path: Path) -> SB3Model:
    settings, weights, optimiser = _contents(path)
    if odd := [
        key for key in weights if not key.startswith((*TRUNK, *ACTOR, *CRITIC, LOG_DEVIATION))
    ]:
        modules = ", ".join(dict.fromkeys(key.partition(".")[0] for key in odd))
        raise UserError(
            f"{path} has layers that Scrim cannot import: {modules:.200}. It takes the MlpPolicy "
            "of PPO or A2C."
        )

    def stack(prefixes: tuple[str, ...], has_output: bool = True) -> Stack:
        own = {key: weight for key, weight in weights.items() if key.startswith(prefixes)}
        result = Stack.of(own, f"A network in {path}", has_output)
        places = [place for place, key in enumerate(weights) if key in own]
        if len(keys := _parameters(optimiser)) == len(weights):
            group = {"params": [keys[place] for place in places]}
            result.take_moments({"state": optimiser["state"], "param_groups": [group]})
        return result

    has_trunk = any(key.startswith(TRUNK) for key in weights)
    model = SB3Model(
        stack(ACTOR),
        stack(CRITIC),
        stack(TRUNK, has_output=False) if has_trunk else None,
        _activation(path, settings["policy_kwargs"]),
        settings.get("num_timesteps"),
        remarks=[],
    )
    if LOG_DEVIATION in weights:
        _squash(model, as_array(weights[LOG_DEVIATION]), settings)
    return model


def _contents(path: Path) -> tuple[Mapping[str, Any], Mapping[str, Any], Mapping[str, Any]]:
    """Its settings, its weights and their optimiser."""
    with reading(path), zipfile.ZipFile(path) as archive:
        require_bounded(archive)
        if archive.getinfo(SETTINGS).file_size > 8 * MAX_JSON_BYTES:  # they hold the last batch
            raise UserError(f"its settings are over the limit of {MAX_JSON_BYTES >> 17} MB")
        weights = read_tensors(io.BytesIO(archive.read(WEIGHTS)))
        has_optimiser = OPTIMISER in archive.namelist()
        optimiser = read_tensors(io.BytesIO(archive.read(OPTIMISER))) if has_optimiser else {}
        return json.loads(archive.read(SETTINGS)), weights, optimiser


def _parameters(optimiser: Mapping[str, Any]) -> list[Any]:
    """The key of each weight's state, in the order of the weights."""
    return [key for group in optimiser.get("param_groups", ()) for key in group["params"]]


def _activation(path: Path, options: Mapping[str, Any]) -> str:
    *_, name = re.findall(r"\w+", str(options.get("activation_fn", "Tanh")))
    if name not in ACTIVATIONS:
        raise UserError(
            f"{path} has the activation {name:.40}. Scrim has {', '.join(ACTIVATIONS)}."
        )
    return ACTIVATIONS[name]


def _squash(model: SB3Model, log_deviation: Array, settings: Mapping[str, Any]) -> None:
    """SB3 clips a continuous action to its Box. Scrim takes a tanh, and scales that to the Box."""
    actor, count = model.actor, model.actor.sizes[-1]
    weight, bias = actor.weights["output.weight"], actor.weights["output.bias"]
    log_deviation = log_deviation.reshape(-1, count).mean(axis=0)  # gSDE has one for each feature
    if not settings["policy_kwargs"].get("squash_output"):
        low, high = (
            np.array(
                settings["action_space"][end].replace("[", " ").replace("]", " ").split(), "f4"
            )
            for end in ("low", "high")
        )
        reach = (high - low) / 2
        weight = weight * (STEEPNESS / reach)[:, None]
        bias, log_deviation = (
            (bias - low - reach) * STEEPNESS / reach,
            log_deviation - np.log(reach),
        )
        model.remarks.append(
            "Stable-Baselines3 clips continuous actions, and Scrim bends them into their range. "
            "Each mean moves by at most 6% of that range."
        )
    # The inverse of what `models.distributions.Gaussian` does to an output.
    spread = 2 * np.arctanh(1 + log_deviation.clip(-2.9, -0.1) / 1.5) - 1.6
    actor.weights["output.weight"] = as_array(np.concatenate([weight, np.zeros_like(weight)]))
    actor.weights["output.bias"] = as_array(np.concatenate([bias, spread]))
    actor.sizes[-1], actor.moments = 2 * count, {}
