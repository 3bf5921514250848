"""One member's training in a round, against frozen copies of its rivals."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scrim.algorithms.device import Device
from scrim.config.schema import Config
from scrim.league import elo
from scrim.league.plan import MatchmakingPlan
from scrim.metrics import MetricsAccumulator
from scrim.population.breeding import rivals_of
from scrim.population.config import PopulationConfig
from scrim.population.hand import Advance
from scrim.population.keeping import load_member
from scrim.population.rounds import Member, Round
from scrim.population.sizing import for_play
from scrim.storage import pool
from scrim.storage.folders import ONLY_LEARNER, PopulationFolder
from scrim.training.learner import Learner
from scrim.training.loggers.jsonl import JsonlLogger
from scrim.training.metrics import as_line
from scrim.training.progress import Limits, Progress
from scrim.workers.messages import RolloutRequest
from scrim.workers.queue import Rollouts
from scrim.workers.stats import LOCAL
from scrim.workers.worker import Worker, WorkerConfig


@dataclass(frozen=True)
class Turn:
    config: PopulationConfig
    folder: PopulationFolder
    last: Round
    member: Member
    threads: int  # its share of the machine's cores

    def __call__(self, advance: Advance) -> tuple[int, float]:
        """Trains what is left of the turn. Gives the member's steps, and the seconds it took."""
        own = self.config.of(self.member)
        # Any damage was named when the population was opened.
        learner = load_member(self.member, own, self.folder, self.last, lambda _: None)
        if own.ppo.threads == "auto":
            learner.ppo.device = Device(own.ppo.model_copy(update={"threads": self.threads}))
        goal = self.member.steps + self.config.population.round_steps
        progress, before = Progress(learner.steps, learner.seconds, Limits()), learner.seconds
        logger = JsonlLogger(learner.folder.metrics, learner.steps)
        advance(max(learner.steps - self.member.steps, 0))
        iterations = self._iterations(learner, own, advance)
        while learner.steps < goal:
            try:
                rollouts, metrics = next(iterations)
            except Exception:  # play has stopped or failed, but the learner is sound
                learner.save(progress.seconds)
                raise
            metrics |= learner.train(rollouts, learner.steps)
            began = progress.seconds
            progress.reach(learner.steps)
            counters = {
                "steps": learner.steps,
                "seconds": progress.seconds,
                "updates": learner.ppo.updates,
                "steps_per_second": rollouts.steps / max(progress.seconds - began, 1e-9),
                "round": self.last.number + 1,
            }
            logger.write(as_line(counters | metrics))
            if progress.seconds - learner.seconds >= own.checkpoints.every_seconds:
                learner.save(progress.seconds)
        learner.save(progress.seconds)
        return learner.steps, progress.seconds - before

    def _iterations(
        self, learner: Learner, own: Config, advance: Advance
    ) -> Iterator[tuple[Rollouts, dict[str, float]]]:
        """Fresh experience for each update, and how its episodes went."""
        config, seats = for_play(own, self.config.population.round_steps)
        frozen = self.folder.round(self.last.number + 1)
        self.config.load_code()
        worker = Worker(
            WorkerConfig(config, seats, frozen), [own.seed, learner.steps], lambda: advance(0)
        )
        plan = self._plan(frozen)
        while True:
            order = RolloutRequest(learner.steps, {ONLY_LEARNER: learner.weights()}, plan)
            rollouts, results = Rollouts(ONLY_LEARNER, [], Counter(), 0.0, 0), MetricsAccumulator()
            while rollouts.steps < config.ppo.iteration_steps:
                report = worker.fill(order)
                rollouts.segments.append(report.segments[ONLY_LEARNER])
                rollouts.credits[LOCAL] += report.steps
                advance(report.steps)
                teams = learner.game.teams(report.mode)
                for episode in report.news.episodes:
                    side = teams[episode.lineup.index(ONLY_LEARNER)]
                    outcome = elo.outcome(episode.score[side], episode.score[1 - side])
                    results.add("versus/rivals", outcome, 1)
            yield rollouts, results.summary()

    def _plan(self, frozen: Path) -> MatchmakingPlan:
        members = {}
        for rival in rivals_of(self.member, self.config, self.last.living):
            digest = hashlib.sha256(pool.member_file(frozen, rival.name).read_bytes()).hexdigest()
            members[rival.name] = pool.Member(rival.name, digest, sampled=True)
        return MatchmakingPlan(members, opponents=dict.fromkeys(members, 1 / len(members)))
