"""Fits what `--from` names to a new run's networks, which may be larger."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from scrim.algorithms.algorithm import Algorithm
from scrim.algorithms.descent import WARM_UP_STEPS
from scrim.arrays import Array, Ints
from scrim.config.schema import LearnerConfig
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.games.protocol import Game, GrowingGame
from scrim.games.registry import game_settings
from scrim.games.spaces import CRITIC
from scrim.models.growth import Growth
from scrim.runs.compatibility import (
    CRITIC_KEYS,
    MIRROR,
    ORDER,
    Changes,
    blocking,
    can_grow,
    distil_instead,
    listed,
    network_changes,
)
from scrim.runs.inheritance import age_of
from scrim.storage.bundle import Bundle, prefixed

SCALING = "trunk.normaliser."


def fitted(
    source: Bundle,
    own: LearnerConfig,
    game: Game[Any],
    ppo: Algorithm,
    where: str,
    log: Callable[[str], None],
) -> Bundle:
    """A checkpoint for `ppo`, which is new, with all that a checkpoint or a policy knows."""
    changes = network_changes(own, source)
    if blocked := blocking(changes, source.metadata):
        raise UserError(
            f"The network in {where} cannot grow to fit these settings:{listed(blocked)}\n"
            f"Put them back. {distil_instead(where)}"
        )
    try:
        inputs = np.arange(game.observation_space.inputs.size)
        if isinstance(game, GrowingGame):
            inputs = game.places_of(game_settings(source.metadata["game"]))
        actor = Growth(ppo.actor, source.under("actor"), inputs)
    except ValueError as error:
        raise UserError(
            f"The network in {where} cannot grow to fit this observation, actions or network: "
            f"{error}. Put them back. {distil_instead(where)}"
        ) from error
    critic, places = _critic(source, changes, ppo, inputs) or (None, inputs)
    fresh = ppo.bundle()
    arrays = {name: array for name, array in fresh.arrays.items() if not name.startswith("adam/")}
    arrays |= prefixed("returns", source.under("returns"))
    arrays |= _network("actor", actor, source, ppo)
    if critic:
        arrays |= _network("critic", critic, source, ppo)
    else:
        changes = {key: change for key, change in changes.items() if key not in CRITIC_KEYS}
        scaling = {k: a for k, a in actor.weights.items() if k.startswith(SCALING)}
        arrays |= prefixed("critic", scaling)
    if own.policy.normalise_observations:
        arrays |= prefixed("inputs", _statistics(source, fresh, places))
    metadata = fresh.metadata | source.metadata | {"kind": "checkpoint"}
    if changes or not critic:
        metadata["easing"] = WARM_UP_STEPS
    if changes:
        log(_account(changes, len(inputs), game.observation_space.inputs.size))
    return Bundle(metadata, arrays)


def _critic(
    source: Bundle, changes: Changes, ppo: Algorithm, inputs: Ints
) -> tuple[Growth, Ints] | None:
    """With the places of its inputs. None where it starts anew, which leaves the play as it is."""
    saved, space = source.under("critic"), ppo.actor.model_spec.observation_space
    keys = (key for key in CRITIC_KEYS if key in changes)
    if saved and all(can_grow(key, changes, source.metadata) for key in keys):
        numbers = space.split(np.arange(space.size))
        extras = dict.fromkeys(source.metadata["game"].get("critic_extras", ()))
        places = np.concatenate([inputs, *(numbers[CRITIC + name].ravel() for name in extras)])
        with contextlib.suppress(ValueError):
            return Growth(ppo.critic, saved, places), places
    return None


def _network(name: str, growth: Growth, source: Bundle, ppo: Algorithm) -> dict[str, Array]:
    """Its weights, and its optimiser's moments, which go by a weight's place in the list."""
    arrays, saved = prefixed(name, growth.weights), source.under(name)
    keys = {weight: key for key, weight in getattr(ppo, name).named_parameters()}
    now = [keys[weight] for weight in ppo.model.trained[name]]
    for index, key in enumerate(key for key in now if key in saved):
        for moment, values in source.under(f"adam/{name}/{index}").items():
            # With squares of 0, Adam's steps for a new weight would be several times too long.
            filler = float(values.mean()) if moment == "exp_avg_sq" else 0.0
            grown = values if moment == "step" else growth.padded(key, values, filler)
            arrays[f"adam/{name}/{now.index(key)}/{moment}"] = grown
    return arrays


def _statistics(source: Bundle, fresh: Bundle, places: Ints) -> dict[str, Array]:
    """Of the inputs. Each has its own count, so that a new one is soon measured."""
    saved = source.under("inputs") or {
        "mean": source.arrays[f"actor/{SCALING}mean"],
        "variance": source.arrays[f"actor/{SCALING}deviation"] ** 2,
        "count": np.array(age_of(source)),
    }
    statistics = fresh.under("inputs")
    statistics["count"] = np.zeros_like(statistics["mean"])
    for name, values in statistics.items():
        values[places] = saved[name].ravel()[: len(places)]
    return statistics


def _account(changes: Changes, inputs_before: int, inputs: int) -> str:
    size = f", from {inputs_before} inputs to {inputs}" * (inputs != inputs_before)
    lines = [f"  {key}: {as_value(was)} -> {as_value(now)}" for key, (was, now) in changes.items()]
    play = " on one half of the field, and mirrors that on the other" * (MIRROR in changes)
    play += ", except in team games" * (ORDER in changes)
    return "\n".join([f"The network grows{size}:", *lines, f"At first it plays as it did{play}."])
