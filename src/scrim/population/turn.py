"""One member's training in a round, against frozen copies of its rivals."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scrim.algorithms.device import Device
from scrim.config.schema import Config
from scrim.league import elo
from scrim.league.plan import Briefing
from scrim.metrics import Tally
from scrim.population.breeding import rivals_of
from scrim.population.config import PopulationConfig
from scrim.population.hand import Advance
from scrim.population.keeping import load_member
from scrim.population.rounds import Member, Round
from scrim.population.sizing import for_play
from scrim.storage import pool
from scrim.storage.folders import ONLY_LEARNER, PopulationFolder
from scrim.training.learner import Trainee
from scrim.training.loggers.jsonl import JsonlSink
from scrim.training.metrics import as_line
from scrim.training.progress import Limits, Progress
from scrim.workers.messages import Order
from scrim.workers.queue import Iteration
from scrim.workers.stats import LOCAL
from scrim.workers.worker import Post, Worker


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
        trainee = load_member(self.member, own, self.folder, self.last, lambda _: None)
        if own.ppo.threads == "auto":
            trainee.learner.device = Device(own.ppo.model_copy(update={"threads": self.threads}))
        goal = self.member.steps + self.config.population.round_steps
        progress, before = Progress(trainee.steps, trainee.seconds, Limits()), trainee.seconds
        metrics = JsonlSink(trainee.folder.metrics, trainee.steps)
        advance(max(trainee.steps - self.member.steps, 0))
        iterations = self._iterations(trainee, own, advance)
        while trainee.steps < goal:
            try:
                iteration, figures = next(iterations)
            except Exception:  # play has stopped or failed, but the learner is sound
                trainee.save(progress.seconds)
                raise
            figures |= trainee.train(iteration, trainee.steps)
            began = progress.seconds
            progress.reach(trainee.steps)
            counters = {
                "steps": trainee.steps,
                "seconds": progress.seconds,
                "updates": trainee.learner.updates,
                "steps_per_second": iteration.steps / max(progress.seconds - began, 1e-9),
                "round": self.last.number + 1,
            }
            metrics.write(as_line(counters | figures))
            if progress.seconds - trainee.seconds >= own.checkpoints.every_seconds:
                trainee.save(progress.seconds)
        trainee.save(progress.seconds)
        return trainee.steps, progress.seconds - before

    def _iterations(
        self, trainee: Trainee, own: Config, advance: Advance
    ) -> Iterator[tuple[Iteration, dict[str, float]]]:
        """Fresh experience for each update, and how its episodes went."""
        config, seats = for_play(own, self.config.population.round_steps)
        frozen = self.folder.round(self.last.number + 1)
        self.config.load_code()
        worker = Worker(Post(config, seats, frozen), [own.seed, trainee.steps], lambda: advance(0))
        briefing = self._briefing(frozen)
        while True:
            order = Order(trainee.steps, {ONLY_LEARNER: trainee.weights()}, briefing)
            iteration, results = Iteration(ONLY_LEARNER, [], Counter(), 0.0, 0), Tally()
            while iteration.steps < config.ppo.iteration_steps:
                report = worker.fill(order)
                iteration.segments.append(report.segments[ONLY_LEARNER])
                iteration.credits[LOCAL] += report.steps
                advance(report.steps)
                teams = trainee.game.teams(report.mode)
                for episode in report.news.episodes:
                    side = teams[episode.lineup.index(ONLY_LEARNER)]
                    outcome = elo.outcome(episode.score[side], episode.score[1 - side])
                    results.add("versus/rivals", outcome, 1)
            yield iteration, results.summary()

    def _briefing(self, frozen: Path) -> Briefing:
        members = {}
        for rival in rivals_of(self.member, self.config, self.last.living):
            digest = hashlib.sha256(pool.member_file(frozen, rival.name).read_bytes()).hexdigest()
            members[rival.name] = pool.Member(rival.name, digest, sampled=True)
        return Briefing(members, opponents=dict.fromkeys(members, 1 / len(members)))
