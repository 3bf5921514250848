"""A player that searches before it acts."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.errors import UserError
from scrim.games.protocol import Game, Matches, SearchGame
from scrim.players.critic import Critic
from scrim.search.candidates import perturbed
from scrim.search.planner import Actor, Paths, Planner


def require_searchable(game: Game[Any], player: object) -> tuple[SearchGame, Actor]:
    """`game` is the player's own."""
    if not isinstance(game, SearchGame):
        raise UserError("its matches cannot be copied. Only the built-in Rocket League's can")
    if not isinstance(player, Actor):
        raise UserError("a script has no likeliest actions to try")
    if game.why_not_copies:
        raise UserError(game.why_not_copies)
    if player.actions.floats:
        raise UserError("its actions are continuous, and search tries choices from a list")
    return game, player


class SearchPlayer:
    def __init__(
        self,
        game: SearchGame,
        actor: Actor,
        critic: Critic,
        budget: int,
        threads: int,
        temperature: float,
        seed: int,
    ) -> None:
        self.tick_skip = actor.tick_skip
        self.paths: dict[int, Paths] = {}  # of the last decision, by seat, in a batch of one match
        self._planner = Planner(game, actor, critic.values, budget, _mapper(threads))
        self._critic = critic
        self._temperature, self._rng = temperature, np.random.default_rng(seed)
        self._matches: Matches | None = None

    def reset(self, matches: Matches, which: Flags) -> None:
        self._plans_in(matches)[which.repeat(len(matches.teams))] = 0
        self.paths = {}

    def act(self, matches: Matches, seats: Ints) -> None:
        planner, plans = self._planner, self._plans_in(matches)
        if self._critic.game.why_not_states:  # it has a memory, which must keep up
            self._critic.game.observe(matches)
        outputs = perturbed(planner.actor.outputs(matches, seats), self._temperature, self._rng)
        decision = planner.decide(matches, seats, outputs, plans[seats], matches.count == 1)
        plans[seats], self.paths = decision.plans, decision.paths
        planner.actor.control(matches, seats, decision.actions)

    def _plans_in(self, matches: Matches) -> Ints:
        if matches is not self._matches:
            self._matches = matches
            self._plans = self._planner.no_plans(matches.count * len(matches.teams))
        return self._plans


def _mapper(threads: int) -> Callable[..., Iterable[Any]]:
    """The physics and the networks let other threads run."""
    import torch  # some workers do without it

    if threads == 1:
        return map
    return ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)).map
