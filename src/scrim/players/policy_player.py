"""A policy as a player."""

from typing import Any

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.protocol import Game, Matches
from scrim.games.spaces import InferenceModel
from scrim.search.planner import Actor


class PolicyPlayer:
    """Plays with its own observation, actions and tick skip, whatever the match was made with."""

    def __init__(
        self, network: InferenceModel, game: Game[Any], temperature: float, seed: int
    ) -> None:
        self.tick_skip = game.tick_skip
        self.action_delay = game.action_delay
        self.actions = game.actions
        self._network = network
        self._game = game
        self._temperature = temperature
        self._rng = np.random.default_rng(seed)

    def outputs(self, matches: Matches, seats: Ints) -> Floats:
        return self._network.outputs(self._game.observe(matches)[seats])

    def meanings(self, actions: Array) -> Floats:
        return self._game.meanings(actions)

    def act(self, matches: Matches, seats: Ints) -> None:
        _act(self, matches, seats, self._temperature, self._rng)

    def control(self, matches: Matches, seats: Ints, actions: Array) -> None:
        self._game.control(matches, seats, actions)


class SamplingPlayer:
    """A built-in network, drawing its actions."""

    def __init__(self, actor: Actor, temperature: float, seed: int) -> None:
        self.tick_skip = actor.tick_skip
        self._actor = actor
        self._temperature = temperature
        self._rng = np.random.default_rng(seed)

    def act(self, matches: Matches, seats: Ints) -> None:
        _act(self._actor, matches, seats, self._temperature, self._rng)


def _act(
    actor: Actor, matches: Matches, seats: Ints, temperature: float, rng: np.random.Generator
) -> None:
    actions = actor.actions.choose(actor.outputs(matches, seats), temperature, rng)
    actor.control(matches, seats, actions)
