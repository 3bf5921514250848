"""What a worker does with an order, in whichever process it runs."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scrim.config.model import Config
from scrim.exchange.messages import Order, Report
from scrim.games.catalogue import open_game
from scrim.games.protocol import Player
from scrim.policies.networks import load_weights, make_actor
from scrim.rollouts.collector import Collector
from scrim.rollouts.mode_mix import ModeMix
from scrim.rollouts.recorder import Pupil


class SelfPlay:
    def __init__(self, lineup: Sequence[str]) -> None:
        self._lineup = lineup

    def draw(self, seated: Sequence[str]) -> Sequence[str]:
        return self._lineup

    def player(self, name: str) -> Player[Any]:
        raise KeyError(name)

    def finished(self, lineup: Sequence[str], score: Sequence[int]) -> None:
        pass


class Worker:
    def __init__(
        self,
        config: Config,
        seats: int,
        seed: Sequence[int],
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self._config = config
        self._seats = seats
        self._heartbeat = heartbeat
        self._rng = np.random.default_rng(seed)
        self._game = open_game(config.game)
        self._mix = ModeMix(self._game.modes)
        self._collectors: dict[str, Collector] = {}
        self._pupils: dict[str, Pupil] = {}
        for name, learner in config.each_learner().items():
            game = open_game(learner.game)
            actor = make_actor(learner.policy, game.observation_size, game.action_count)
            gamma = learner.ppo.discount(game.ticks_per_second / game.tick_skip)
            self._pupils[name] = Pupil(game, actor, gamma)

    def fill(self, order: Order) -> Report:
        for name, weights in order.weights.items():
            if self._pupils[name].version != weights.version:
                load_weights(self._pupils[name].actor, weights.arrays)
                self._pupils[name].version = weights.version
        # A segment is of one mode, and the other modes' matches wait. Inference stays one batch.
        mode = self._mix.next(order.steps)
        if mode not in self._collectors:
            self._collectors[mode] = self._new_collector(mode, order.steps)
        segments = self._collectors[mode].collect(order.steps)
        for segment in segments.values():
            self._mix.played(mode, segment.steps, order.steps)
            segment.tally.count(f"mode_steps/{mode}", segment.steps)
        return Report(segments)

    def _new_collector(self, mode: str, steps: int) -> Collector:
        teams = self._game.teams(mode)
        count = math.ceil(self._seats / len(teams))
        matches = self._game.episodes(mode, count, int(self._rng.integers(2**63)), steps)
        lineups = SelfPlay(list(self._pupils) * len(teams))
        length = self._config.workers.segment_steps
        return Collector(matches, self._pupils, lineups, length, self._rng, self._heartbeat)
