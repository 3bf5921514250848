"""A policy's likeliest actions in a state, and its critic's value of the state."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.errors import UserError
from scrim.models.actor_critic import Actor
from scrim.models.policy import Policy
from scrim.players.critic import Critic
from scrim.search.candidates import likeliest
from scrim.viewer.renderers.web import Json, WebRenderer

LIKELIEST = 5


@dataclass(frozen=True)
class PolicyInspector:
    actor: Actor
    critic: Critic | None = None

    @classmethod
    def of(cls, policy: Policy) -> "PolicyInspector":
        with contextlib.suppress(UserError):  # the code of a critic's extras may not be trusted
            return cls(policy.actor, Critic.of(policy) if policy.critic else None)
        return cls(policy.actor)

    def inspect(self, observation: Array, renderer: WebRenderer[Any]) -> Json:
        space, inputs = self.actor.model_spec.actions, observation[None].copy()
        outputs = self.actor.outputs(inputs)
        value = self.critic and float(self.critic.network.outputs(inputs)[0, 0]) * self.critic.unit
        if space.floats:
            means = space.highest(outputs)[0].tolist()
            return {"value": value, "means": list(zip(renderer.controls, means, strict=True))}
        choices, logs = likeliest(space, np.log(space.probabilities(outputs) + 1e-30), LIKELIEST)
        names = (renderer.name_action(choice.reshape(space.shape)) for choice in choices[0])
        return {"value": value, "actions": list(zip(names, np.exp(logs[0]).tolist(), strict=True))}
