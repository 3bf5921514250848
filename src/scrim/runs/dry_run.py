"""A little play with new networks: to try the user's parts out, and to see what each costs."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.config.schema import Config
from scrim.games.protocol import Player
from scrim.metrics import MetricsAccumulator
from scrim.models.stateless import require_stateless
from scrim.rollouts.collector import Collector
from scrim.usercode.parts import Reading, measuring, options_of
from scrim.workers.worker import behaviour_policies


@dataclass
class DryRun:
    steps: int
    parts: dict[str, Reading]
    metrics: dict[str, float]


@dataclass
class _OnlyLearners:
    lineup: Sequence[str]

    def draw(self, seated: Sequence[str]) -> Sequence[str]:
        return self.lineup

    def player(self, name: str) -> Player[Any]:
        raise KeyError(name)

    def finished(self, lineup: Sequence[str], score: Sequence[int]) -> None:
        pass


def needs_dry_run(config: Config) -> bool:
    """Whether the settings hold what only play can check: code, files or a part's options."""
    games = [own.game for own in config.each_learner().values()]
    tables = [table for game in games for table in game.part_tables]
    options = any(options_of(entry) for table in tables for entry in table.values())
    return bool(config.code or config.game.files or options)


def dry_run(config: Config, seats: int = 6, length: int = 8, seconds: float = 0.0) -> DryRun:
    """At least a segment of each mode for each learner. A fault in a part is a UserError."""
    rng, stats, steps, collectors = np.random.default_rng(0), MetricsAccumulator(), 0, []
    for name, behaviour in behaviour_policies(config).items():
        behaviour.actor = behaviour.actor.model_spec.networks(config.seed)[0]
        require_stateless(behaviour.actor)
        for mode in behaviour.game.modes:
            width = len(behaviour.game.teams(mode))
            count = math.ceil(min(seats, behaviour.game.most_seats) / width)
            # Never as many matches as seats, or a part could mix the two axes up unnoticed.
            matches = behaviour.game.episodes(mode, count + (count == width), config.seed, 0)
            collectors.append(
                Collector(matches, {name: behaviour}, _OnlyLearners((name,) * width), length, rng)
            )
    for collector in collectors if seconds else ():
        collector.collect(0)  # a part's first call may compile it, or load a file
    with measuring() as parts:
        deadline = time.monotonic() + seconds
        while not steps or time.monotonic() < deadline:
            for collector in collectors:
                for segment in collector.collect(0).values():
                    steps += segment.steps
                    stats.merge(segment.stats)
    return DryRun(steps, parts, stats.summary())
