"""A policy's likeliest actions in a state, and its critic's value of the state."""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from scrim.algorithms.reward_scale import RewardScale
from scrim.arrays import Array, Floats
from scrim.config.schema import Config
from scrim.games.protocol import Game
from scrim.games.registry import open_game
from scrim.models.actor_critic import Actor, ModelSpec, Network
from scrim.models.policy import Policy
from scrim.models.weights import load_weights
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import is_reference
from scrim.viewer.renderers.web import Json, WebRenderer

LIKELIEST = 5


@dataclass(frozen=True)
class Critic:
    network: Network
    unit: float  # the reward that an output of 1 stands for
    game: Game[Any]  # the policy's, with the critic's extras

    @classmethod
    def carried_by(cls, policy: Policy) -> "Critic | None":
        if not policy.critic or any(map(is_reference, policy.critic.extras)):
            return None
        game = open_game(policy.critics_game)
        return cls(policy.critic.network(policy.settings, game), policy.critic.unit, game)

    @classmethod
    def of(cls, policy: Policy, checkpoint: Bundle, learner: str) -> "Critic":
        learners = Config.model_validate(checkpoint.metadata["config"]).each_learner()
        ppo = learners.get(learner, next(iter(learners.values()))).ppo
        extras = checkpoint.metadata["game"].get("critic_extras", [])
        if any(map(is_reference, extras)):
            raise ValueError("playing does not run the code of a critic's extras")
        game = open_game(policy.game.model_copy(update={"critic_extras": extras} if extras else {}))
        _, network = ModelSpec.of(policy.settings, game).networks(seed=0)
        load_weights(network, checkpoint.under("critic"))
        scale = RewardScale(ppo.scale_rewards)
        scale.returns.restore(checkpoint.under("returns"))
        return cls(network, scale.unit, game)


@dataclass(frozen=True)
class PolicyInspector:
    actor: Actor
    critic: Critic | None = None

    def inspect(self, observation: Array, renderer: WebRenderer[Any]) -> Json:
        space, inputs = self.actor.model_spec.actions, torch.from_numpy(observation[None].copy())
        with torch.inference_mode():
            outputs = self.actor(inputs)
            value = self.critic and float(self.critic.network(inputs)[0, 0]) * self.critic.unit
        if space.floats:
            means = space.highest(outputs.numpy())[0].tolist()
            return {"value": value, "means": list(zip(renderer.controls, means, strict=True))}
        axes = space.axes(space.probabilities(outputs.numpy())[0])
        actions = [
            (renderer.name_action(np.array(choice).reshape(space.shape)), probability)
            for probability, choice in likeliest(axes)
        ]
        return {"value": value, "actions": actions}


def likeliest(axes: list[Floats]) -> list[tuple[float, tuple[int, ...]]]:
    """The likeliest ways to make a choice on each of these independent axes, the best first."""
    best: list[tuple[float, tuple[int, ...]]] = [(1.0, ())]
    for axis in axes:
        top = np.argsort(axis)[-LIKELIEST:].tolist()
        longer = ((p * float(axis[pick]), (*choice, pick)) for p, choice in best for pick in top)
        best = heapq.nlargest(LIKELIEST, longer)
    return best
