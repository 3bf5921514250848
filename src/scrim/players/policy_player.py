"""A policy as a player."""

from typing import Any

import numpy as np
import torch

from scrim.arrays import Array, Floats, Ints
from scrim.games.protocol import Game, Matches
from scrim.models.actor_critic import Actor
from scrim.models.distributions import choose


class PolicyPlayer:
    """Plays with its own observation, actions and tick skip, whatever the match was made with."""

    def __init__(self, actor: Actor, game: Game[Any], temperature: float, seed: int) -> None:
        self.tick_skip = game.tick_skip
        self.action_delay = game.action_delay
        self.actions = game.actions
        self._actor = actor
        self._game = game
        self._temperature = temperature
        self._rng = np.random.default_rng(seed)

    def outputs(self, matches: Matches, seats: Ints) -> Floats:
        with torch.inference_mode():
            return np.asarray(self._actor(torch.from_numpy(self._game.observe(matches)[seats])))

    def meanings(self, actions: Array) -> Floats:
        return self._game.meanings(actions)

    def act(self, matches: Matches, seats: Ints) -> None:
        outputs = torch.from_numpy(self.outputs(matches, seats))
        actions = choose(self.actions, outputs, self._temperature, self._rng)
        self._game.control(matches, seats, actions)
