"""Makes a Scrim checkpoint of another trainer's."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from torch import Tensor

from scrim.algorithms.optimisers import MOMENTS
from scrim.algorithms.ppo import PPO
from scrim.arrays import Array
from scrim.config.schema import LearnerConfig
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.importers.trainers import Foreign
from scrim.models.actor_critic import ModelSpec
from scrim.models.policy import Policy
from scrim.models.saved_settings import for_playing
from scrim.storage.bundle import Bundle, prefixed


def stack_of(name: str, weights: Mapping[str, Any] | None) -> list[Tensor]:
    """Weight, bias, weight, bias and so on, of a plain stack of linear layers."""
    if not weights:
        return []
    keys = sorted(weights, key=lambda k: ([int(n) for n in re.findall(r"\d+", k)], "bias" in k))
    tensors = [weights[key] for key in keys]
    plain = all(isinstance(tensor, Tensor) for tensor in tensors) and len(keys) % 2 == 0
    width = None
    for weight, bias in zip(tensors[::2], tensors[1::2], strict=False) if plain else ():
        plain &= weight.ndim == 2 and bias.shape == weight.shape[:1]
        plain = plain and width in (None, weight.shape[1])
        width = len(bias) if plain else None
    if not plain:
        raise UserError(
            f"The {name} is not a plain stack of linear layers: {', '.join(keys)[:400]}."
        )
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise UserError(f"The {name}'s weights hold NaN or infinity. Import an earlier checkpoint.")
    return tensors


def policy_settings(found: Foreign) -> dict[str, Any]:
    """The settings that the file decides, by dotted key."""
    if not found.actor:
        raise UserError("The checkpoint has no actor.")
    plain = {"network": "mlp", "trunk": [], "shared": False, "layer_norm": False}
    settings: dict[str, Any] = plain | {"normalise_observations": found.inputs is not None}
    settings |= {"activation": found.activation} if found.activation else {}
    for name in ("actor", "critic"):
        if stack := stack_of(name, getattr(found, name)):
            settings[name] = [len(bias) for bias in stack[1:-2:2]]
    return {f"policy.{key}": value for key, value in settings.items()}


def as_checkpoint(found: Foreign, own: LearnerConfig, log: Callable[[str], None]) -> Bundle:
    own = own.model_copy(update={"game": for_playing(own.game)})  # the critic grows into the rest
    game = open_game(own.game)
    learner = PPO(
        ModelSpec.of(own.policy, game), own.ppo.model_copy(update={"device": "cpu"}), 1, 0
    )
    stacks = {name: stack_of(name, getattr(found, name)) for name in ("actor", "critic")}
    due = {"actor": game.actions.outputs, "critic": 1}
    arrays = learner.bundle().arrays
    for name, stack in stacks.items():
        if not stack:
            log("There is no critic, so it starts anew. ppo.freeze_policy lets it catch up.")
            continue
        sizes = {
            "observations": (
                stack[0].shape[1],
                game.observation_space.inputs.size,
                "game.observation",
            ),
            "outputs": (len(stack[-1]), due[name], "game.actions"),
        }
        for what, (theirs, ours, key) in sizes.items():
            if theirs != ours:
                raise UserError(
                    f"The {name} has {theirs} {what}, and this game has {ours}. In --config, set "
                    f"{key} to what it was trained with."
                )
        keys = [key for key, _ in getattr(learner, name).named_parameters()]
        arrays |= prefixed(name, dict(zip(keys, map(_array, stack), strict=True)))
        if moments := _moments(found.optimisers.get(name), stack, name):
            arrays |= moments
        else:
            log(f"The {name}'s optimiser starts anew: none that fits it was saved.")
            if name == "actor":
                learner.warm_up()
    if found.returns:
        arrays |= prefixed("returns", _statistics(found.returns, ()))
    else:
        log("The scale of rewards starts anew: no statistics of returns were saved.")
    if found.inputs:
        # rlgym-ppo standardises every input by the first one's statistics.
        inputs = _statistics(found.inputs, (game.observation_space.inputs.size,))
        arrays |= prefixed("inputs", inputs)
        scaling = {"mean": inputs["mean"], "deviation": np.sqrt(inputs["variance"])}
        for name in stacks:
            arrays |= prefixed(name, {f"trunk.normaliser.{key}": a for key, a in scaling.items()})
    if found.steps is None:
        log("The count of steps starts at 0: none was saved.")
    metadata = Policy(own.game, own.policy, learner.actor, int(found.steps or 0)).bundle().metadata
    return Bundle(metadata | learner.bundle().metadata | {"kind": "checkpoint"}, arrays)


def _array(value: Any) -> Array:
    return np.asarray(value.float() if isinstance(value, Tensor) else value, np.float32)


def _statistics(saved: Mapping[str, Any], shape: tuple[int, ...]) -> dict[str, Array]:
    """Their `var` is a sum of squared deviations, in which 0 stands for a variance of 1."""
    try:
        count, mean, squares = (float(np.ravel(saved[key])[0]) for key in ("count", "mean", "var"))
    except (LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"The checkpoint's running statistics cannot be read: {error!r}."
        ) from error
    variance = squares / (count - 1) if squares > 0 and count > 1 else 1.0
    metrics = {"mean": np.full(shape, mean), "variance": np.full(shape, variance)}
    return metrics | {"count": np.array(count)}


def _moments(saved: Any, stack: list[Tensor], name: str) -> dict[str, Array]:
    """Adam's state for a network, found by its shapes among those of every optimiser saved."""
    states = list(_states(saved))
    shapes, wanted = (
        [getattr(s.get("exp_avg"), "shape", None) for s in states],
        [t.shape for t in stack],
    )
    for first in range(len(states)):
        if shapes[first : first + len(stack)] == wanted:
            return {
                f"adam/{name}/{index}/{key}": _array(states[first + index][key])
                for index in range(len(stack))
                for key in MOMENTS
            }
    return {}


def _states(saved: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(saved, Mapping) and "param_groups" in saved:
        for group in saved["param_groups"]:
            yield from (saved["state"].get(index, {}) for index in group["params"])
    elif isinstance(saved, Mapping | list | tuple):
        for inner in saved.values() if isinstance(saved, Mapping) else saved:
            yield from _states(inner)
