"""A trained actor with the game it plays, and its file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.games.registry import GameSettings, open_game
from scrim.games.spaces import named
from scrim.models.actor_critic import Actor, ModelSpec
from scrim.models.critic import SavedCritic
from scrim.models.saved_settings import saved_settings
from scrim.models.settings import PolicySettings
from scrim.models.weights import load_weights, require_same_shapes, weights_of
from scrim.storage.bundle import Bundle, prefixed
from scrim.usercode.finder import current_code
from scrim.usercode.imports import renamed, require_not_installed, unpinned
from scrim.usercode.snapshot import Snapshot

INHERITED_STEPS, TRAINING = "inherited_steps", "training"  # keys of a file's metadata
TAUGHT_BY = "taught_by"


@dataclass(frozen=True)
class Policy:
    game: GameSettings
    settings: PolicySettings
    actor: Actor
    steps: int  # in its run, which is what the schedules in `game` count
    code: Snapshot = field(default_factory=current_code)  # the user's modules that it runs
    critic: SavedCritic | None = None
    inherited_steps: int = 0  # of the bot that its run began from
    training: Callable[[], dict[str, Any]] | None = None  # a learner's settings, to train on with
    taught_by: frozenset[str] = frozenset()  # the community's bots, whose licences it may inherit

    @property
    def age(self) -> int:
        """All the steps that it has been trained on."""
        return self.inherited_steps + self.steps

    @property
    def critics_game(self) -> GameSettings:
        """`game`, with what only the critic sees."""
        extras = list(self.critic.extras) if self.critic else []
        return self.game.model_copy(update={"critic_extras": extras}) if extras else self.game

    def probabilities(self, observations: Any) -> Floats:
        """The probability of each action, for one observation or any batch of them.

        With several axes of choices, those of each axis follow one another.
        """
        if (actions := self.actor.model_spec.actions).floats:
            raise UserError("This policy's actions are continuous. Use act(observations).")
        outputs, batch = self._outputs(observations)
        return actions.probabilities(outputs.numpy()).reshape(*batch, -1)

    def act(self, observations: Any) -> Array:
        """The best action, for one observation or any batch of them."""
        outputs, batch = self._outputs(observations)
        actions = self.actor.model_spec.actions
        return actions.highest(outputs.numpy()).reshape((*batch, *actions.shape))

    def _outputs(self, observations: Any) -> tuple[torch.Tensor, tuple[int, ...]]:
        space = self.actor.model_spec.observation_space
        try:
            if isinstance(observations, Mapping):
                parts = named(observations)
                first, shape = next(iter(space.shapes.items()))
                observations = space.join(parts, parts[first].ndim - len(shape))
            inputs = np.asarray(observations, space.dtype)
            if len(space.shapes) == 1:  # an image may come in its own shape
                (shape,) = space.shapes.values()
                if inputs.shape[-len(shape) :] == shape:
                    inputs = inputs.reshape(*inputs.shape[: -len(shape)], -1)
            if inputs.shape[-1:] != (space.size,):
                raise ValueError(f"these have shape {inputs.shape}")
        except (KeyError, ValueError) as error:
            raise UserError(
                f"This policy takes observations of {space.size} numbers, or a dict "
                f"of arrays of shapes {space.shapes}: {error}."
            ) from error
        with torch.no_grad():
            return self.actor(torch.tensor(inputs).reshape(-1, space.size)), inputs.shape[:-1]

    def bundle(self) -> Bundle:
        """The content of a policy file. A checkpoint holds the same and more."""
        game = self.critics_game
        metadata = {
            "game": game.portable().model_dump(mode="json"),
            "policy": self.settings.model_dump(mode="json"),
            "steps": self.steps,
        }
        references = [*game.code, *self.settings.code]
        metadata = renamed(metadata, {reference: unpinned(reference) for reference in references})
        if self.inherited_steps:
            metadata[INHERITED_STEPS] = self.inherited_steps
        if self.taught_by:
            metadata[TAUGHT_BY] = sorted(self.taught_by)
        if self.training:
            metadata[TRAINING] = self.training()
        if self.code.sources:
            metadata["code"] = self.code.hashes
        critic = self.critic.bundle() if self.critic else Bundle({}, {})
        actor = prefixed("actor", weights_of(self.actor))
        return Bundle(metadata | critic.metadata, actor | critic.arrays)

    @classmethod
    def from_bundle(
        cls, bundle: Bundle, path: Path, check_import: Callable[[str], None] = require_not_installed
    ) -> "Policy":
        """`check_import` sees each `module:name` in the file, before it is imported."""
        try:
            game, settings, code = saved_settings(bundle, path, check_import)
            model_spec, weights = ModelSpec.of(settings, open_game(game)), bundle.under("actor")
            # The metadata alone must not be able to claim memory.
            with torch.device("cpu" if settings.code else "meta"):
                actor = Actor(model_spec)
            require_same_shapes(actor, weights)
            load_weights(actor if settings.code else actor.to_empty(device="cpu"), weights)
            critic = SavedCritic.in_bundle(bundle, code)
            steps, inherited = bundle.metadata["steps"], bundle.metadata.get(INHERITED_STEPS, 0)
            taught_by = frozenset(bundle.metadata.get(TAUGHT_BY, ()))
            return cls(
                game, settings, actor, int(steps), code, critic, int(inherited), taught_by=taught_by
            )
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path} holds a policy that this Scrim cannot build. A newer Scrim may have "
                f"written it, or your own parts may have changed. The cause: {error}"
            ) from error
