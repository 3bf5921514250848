"""One member's turn of training in a round, against frozen copies of its rivals."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scrim.callbacks.basic import CheckpointCallback, JobCallback
from scrim.callbacks.loggers.callback import LoggerCallback
from scrim.config.schema import Config
from scrim.games.protocol import Game
from scrim.league import elo
from scrim.league.plan import MatchmakingPlan, MatchResults
from scrim.league.settings import LeagueSettings
from scrim.metrics import MetricsAccumulator
from scrim.models.policy import Policy
from scrim.population.config import PopulationConfig
from scrim.population.member_files import load_member
from scrim.population.rounds import Member, Round
from scrim.population.selection import rivals_of
from scrim.storage import pool
from scrim.storage.files import guarded
from scrim.storage.folders import ONLY_LEARNER, PopulationFolder
from scrim.training.progress import Limits, Progress
from scrim.training.trainer import Trainer, TrainerCallback
from scrim.training.update import Update
from scrim.workers.jobs import Advance, Stopped
from scrim.workers.sampler import InProcessSampler
from scrim.workers.sizing import FEWEST_SEATS, Sizes, choose_sizes

# Of each seat in a turn. A turn begins new episodes, and must last long enough to see them end.
FEWEST_DECISIONS = 350


@dataclass(frozen=True)
class TrainingJob:
    config: PopulationConfig
    folder: PopulationFolder
    last: Round
    member: Member
    threads: int  # its share of the machine's cores

    def __call__(self, advance: Advance) -> tuple[int, float]:
        """Trains what is left of the turn. Gives the member's steps, and the seconds it took."""
        own, round_steps = self.config.of(self.member), self.config.population.round_steps
        # Any damage was named when the population was opened.
        learner = load_member(self.member, own, self.folder, self.last, lambda _: None)
        if own.ppo.threads == "auto":
            learner.ppo.device.use_threads(self.threads)
        self.config.load_code()
        frozen, before = self.folder.round(self.last.number + 1), learner.seconds
        run_name = f"{self.folder.path.resolve().name}@{self.member.name}"
        trainer = Trainer(
            {ONLY_LEARNER: learner},
            InProcessSampler(*rollout_settings(own, round_steps, learner.steps), frozen),
            _Rivals(learner.game, frozen, rivals_of(self.member, self.config, self.last.living)),
            [
                _RoundMetric(self.last.number + 1),
                JobCallback(advance, self.member.steps),
                LoggerCallback(own, run_name, print),
                CheckpointCallback(own.checkpoints.every_seconds),
            ],
            Progress(learner.steps, before, Limits(steps=self.member.steps + round_steps)),
        )
        with guarded(self.folder.path):  # in a worker's process too
            trainer.run()
        if trainer.stop_requested:
            raise Stopped
        return learner.steps, trainer.progress.seconds - before


@dataclass
class _RoundMetric(TrainerCallback):
    round: int

    def on_update(self, update: Update) -> None:
        update.values["round"] = self.round


class _Rivals:
    """A matchmaker that draws evenly among the other members."""

    def __init__(self, game: Game[Any], frozen: Path, rivals: Sequence[Member]) -> None:
        self._game = game
        self._stats = MetricsAccumulator()
        members = {}
        for rival in rivals:
            digest = hashlib.sha256(pool.member_file(frozen, rival.name).read_bytes()).hexdigest()
            members[rival.name] = pool.PoolMember(rival.name, digest, sampled=True)
        self._plan = MatchmakingPlan(members, opponents=dict.fromkeys(members, 1 / len(members)))

    def plan(self) -> MatchmakingPlan:
        return self._plan

    def record(self, results: MatchResults) -> None:
        for episode in results.episodes:
            side = self._game.teams(episode.mode)[episode.lineup.index(ONLY_LEARNER)]
            outcome = elo.outcome(episode.score[side], episode.score[1 - side])
            self._stats.add("versus/rivals", outcome, 1)

    def on_update(self, learner: str, updates: int, policy: Policy) -> dict[str, float]:
        stats, self._stats = self._stats, MetricsAccumulator()
        return stats.summary()

    def save(self) -> None:
        """The population keeps the results that count, those of its tournaments."""


def rollout_settings(own: Config, round_steps: int, steps: int = 0) -> tuple[Config, Sizes]:
    """The settings that a member collects with, and the seats that it and its rivals fill.

    A turn is cut into equal updates, so that all get the same steps whatever their iteration.
    """
    iteration = math.ceil(round_steps / max(round(round_steps / own.ppo.iteration_at(steps)), 1))
    changes = {
        "ppo": own.ppo.model_copy(update={"iteration_steps": iteration}),
        "workers": own.workers.model_copy(update={"count": 0, "max_lag": 0}),
        "league": LeagueSettings(pool_every=0, evaluation_share=0, full_teams=True),
    }
    config = own.model_copy(update=changes)
    sizes = choose_sizes(config, "cpu")
    if own.workers.seats != "auto":
        return config, sizes
    most = min(sizes.seats, max(round_steps // FEWEST_DECISIONS, FEWEST_SEATS))
    each = iteration / own.workers.segment_steps
    return config, replace(sizes, seats=2 * math.ceil(each / math.ceil(each / most)))
