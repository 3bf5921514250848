"""A little play with new networks: to try the user's parts out, and to see what each costs."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scrim.config.schema import Config
from scrim.games.protocol import Player
from scrim.metrics import Tally
from scrim.rollouts.collector import Collector
from scrim.usercode.parts import Reading, measuring
from scrim.workers.worker import make_pupils


@dataclass
class Rehearsal:
    steps: int
    parts: dict[str, Reading]
    figures: dict[str, float]


@dataclass
class _OnlyLearners:
    lineup: Sequence[str]

    def draw(self, seated: Sequence[str]) -> Sequence[str]:
        return self.lineup

    def player(self, name: str) -> Player[Any]:
        raise KeyError(name)

    def finished(self, lineup: Sequence[str], score: Sequence[int]) -> None:
        pass


def rehearse(config: Config, seats: int = 6, length: int = 8, seconds: float = 0.0) -> Rehearsal:
    """At least a segment of each mode for each learner. A fault in a part is a UserError."""
    rng, tally, steps, collectors = np.random.default_rng(0), Tally(), 0, []
    for name, pupil in make_pupils(config).items():
        pupil.actor = pupil.actor.blueprint.networks(config.seed)[0]
        for mode in pupil.game.modes:
            width = len(pupil.game.teams(mode))
            count = math.ceil(min(seats, pupil.game.most_seats) / width)
            # Never as many matches as seats, or a part could mix the two axes up unnoticed.
            matches = pupil.game.episodes(mode, count + (count == width), config.seed, 0)
            collectors.append(
                Collector(matches, {name: pupil}, _OnlyLearners((name,) * width), length, rng)
            )
    with measuring() as parts:
        deadline = time.monotonic() + seconds
        while not steps or time.monotonic() < deadline:
            for collector in collectors:
                for segment in collector.collect(0).values():
                    steps += segment.steps
                    tally.merge(segment.tally)
    return Rehearsal(steps, parts, tally.summary())
