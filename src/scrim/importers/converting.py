"""Makes a Scrim checkpoint of another trainer's."""

from collections.abc import Callable

import numpy as np

from scrim.algorithms.ppo import PPO
from scrim.arrays import Array
from scrim.config.schema import LearnerConfig
from scrim.games.registry import open_game
from scrim.importers.stacks import Stack
from scrim.importers.trainers import Foreign, Statistics
from scrim.models.actor_critic import ModelSpec
from scrim.models.policy import Policy
from scrim.runs.inheritance import GROWN_UP
from scrim.storage.bundle import Bundle, prefixed

FOR_GOOD = 1e30  # a count of samples that no training will add to


def as_checkpoint(found: Foreign, own: LearnerConfig, log: Callable[[str], None]) -> Bundle:
    own = own.model_copy(update={"game": own.game.for_playing()})  # the critic grows into the rest
    spec = ModelSpec.of(own.policy, open_game(own.game))
    learner = PPO(spec, own.ppo.model_copy(update={"device": "cpu"}), 1, 0)
    arrays, steps = learner.bundle().arrays, GROWN_UP if found.steps is None else found.steps
    for name, stack in (("actor", found.actor), ("critic", found.critic)):
        if not stack:
            continue
        stacks = {"": stack} | ({"trunk.": found.trunk} if found.trunk else {})
        weights = {at + key: a for at, part in stacks.items() for key, a in part.weights.items()}
        arrays |= prefixed(name, weights)
        if moments := _moments(learner, name, stacks):
            arrays |= prefixed(f"adam/{name}", moments)
        else:
            log(f"The {name}'s optimiser starts anew: none that fits it was saved.")
            if name == "actor":
                learner.warm_up()
    if found.returns and found.returns.count:
        # The trainers take in a few returns of each update, and Scrim one for each step.
        arrays |= prefixed(
            "returns", _first(found.returns, max(found.returns.count, found.steps or 0), ())
        )
    elif found.critic and own.ppo.scale_rewards:
        log("The scale of rewards starts anew: no statistics of returns were saved.")
    if found.inputs:
        # Each input's own statistics would slowly change what the network is shown.
        inputs = _first(found.inputs, FOR_GOOD, (found.input_size,))
        arrays |= prefixed("inputs", inputs)
        scaling = {"mean": inputs["mean"], "deviation": np.sqrt(inputs["variance"])}
        for name in ("actor", "critic"):
            arrays |= prefixed(name, {f"trunk.normaliser.{key}": a for key, a in scaling.items()})
    if found.steps is None:
        log(f"No count of steps was saved, so it is taken for a trained bot of {steps:,}.")
    metadata = Policy(own.game, own.policy, learner.actor, steps).bundle().metadata
    return Bundle(metadata | learner.bundle().metadata | {"kind": "checkpoint"}, arrays)


def _first(statistics: Statistics, count: float, shape: tuple[int, ...]) -> dict[str, Array]:
    """The first mean and variance, for every number of a shape."""
    mean, variance = np.full(shape, statistics.mean[0]), np.full(shape, statistics.variance[0])
    return {"count": np.array(float(count)), "mean": mean, "variance": variance}


def _moments(learner: PPO, network: str, stacks: dict[str, Stack]) -> dict[str, Array]:
    """Adam's state in the order of Scrim's optimiser, or none unless every weight has its own."""
    saved = {at + key: state for at, part in stacks.items() for key, state in part.moments.items()}
    name_of = {weight: name for name, weight in getattr(learner, network).named_parameters()}
    names = [name_of[weight] for weight in learner.model.trained[network]]
    if not saved.keys() >= set(names):
        return {}
    return {f"{at}/{key}": a for at, name in enumerate(names) for key, a in saved[name].items()}
