"""A rollout worker: it answers each request with some play of each mode, in whichever process."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scrim.config.schema import Config, LearnerConfig
from scrim.errors import UserError
from scrim.games.protocol import Drilling, Game
from scrim.games.registry import open_game
from scrim.hardware.machine import one_thread
from scrim.league.evaluation import Evaluation
from scrim.league.lineups import ModeLineups
from scrim.league.opponent_cache import OpponentCache
from scrim.league.plan import MatchResults
from scrim.league.settings import LeagueSettings
from scrim.rollouts.behaviour import Behaviour, BehaviourPolicy
from scrim.rollouts.collector import Collector
from scrim.rollouts.mode_mix import ModeMix
from scrim.rollouts.reward_samples import reproducible
from scrim.settings import value_at
from scrim.storage.pool import PoolMember, member_file
from scrim.usercode.data import use_copies
from scrim.usercode.parts import OWN_SECONDS
from scrim.workers.following import SettingsFollower
from scrim.workers.messages import RolloutRequest, RolloutResult, bundle_results
from scrim.workers.packing import pack
from scrim.workers.pool import RequestSource, WorkerPool
from scrim.workers.process import Patience, Signals, WorkerProcess
from scrim.workers.sizing import Sizes

# Rough costs in seconds, for a worker that may not look at a clock.
STEP_COST, SEAT_COST = 6e-4, 2e-5


@dataclass(frozen=True)
class WorkerConfig:
    """All that a worker needs to start."""

    config: Config
    seats: int
    pool: Path  # the folder with the members' files
    remote: bool = False  # on a volunteer's machine, where those go by their hashes
    send_states: bool = False
    files: Mapping[str, Path] | None = None  # a volunteer's copies of those that the settings name

    def locate(self, member: PoolMember) -> Path:
        return member_file(self.pool, str(member.sha256) if self.remote else member.name)

    def check_import(self, reference: str) -> None:
        """Refuses code that a pool member names, unless this machine's user has chosen it."""
        if self.remote and reference not in self.config.code:
            raise UserError(f"A player needs {reference}, which this machine's settings lack.")
        self.config.check_import(reference)


def behaviour_policies(config: Config, keep_states: bool = False) -> dict[str, BehaviourPolicy]:
    from scrim.models.actor_critic import Actor, ModelSpec  # some workers do without PyTorch

    behaviours = {}
    for name, learner in config.each_learner().items():
        game = open_game(learner.game)
        actor = Actor(ModelSpec.of(learner.policy, game))
        behaviours[name] = BehaviourPolicy(
            game=game, gamma=discount(learner, game), actor=actor, keeps_states=keep_states
        )
    return behaviours


def discount(learner: LearnerConfig, game: Game[Any]) -> Callable[[int], float]:
    return partial(learner.ppo.discount, game.ticks_per_second / game.tick_skip)


class Worker:
    def __init__(
        self,
        worker_config: WorkerConfig,
        seed: Sequence[int],
        heartbeat: Callable[[], None] | None = None,
    ) -> None:
        """With no `heartbeat` it is in the learner's process, where a seed decides everything."""
        use_copies(worker_config.files)
        self._config = config = worker_config.config
        self._follower = SettingsFollower(config, worker_config.remote)
        self._remote = worker_config.remote
        OWN_SECONDS.clear()  # of whatever this process did before
        self._heartbeat = heartbeat
        self._work = 0.0
        self._rng = rng = np.random.default_rng(seed)
        self._game = open_game(config.game)
        self._mix = ModeMix(self._game.modes, worker_config.seats, config.workers.segment_steps)
        self._behaviours, self._opponents = self._players(worker_config)
        for behaviour in self._behaviours.values():
            behaviour.samples_rewards = worker_config.remote
        # Waiting for a request is no time of a worker's: its core then serves the learner.
        self._waited, self._answered = 0.0, time.perf_counter()
        clock = (lambda: time.perf_counter() - self._waited) if heartbeat else lambda: self._work
        self._evaluation = Evaluation(self._game, self._opponents, clock, rng)
        self._collectors: dict[str, tuple[Collector, ModeLineups]] = {}  # by mode

    def collect(self, request: RolloutRequest) -> list[RolloutResult]:
        self._waited += time.perf_counter() - self._answered
        if changed := self._follower.news(request):
            self._configure(changed)
        for name, weights in request.weights.items():
            self._behaviours[name].load_weights(weights.version, weights.arrays)
        self._opponents.plan = request.plan
        for name, behaviour in self._behaviours.items():
            behaviour.teachers = self._opponents.teachers(name, behaviour.game)
        results = [self._play(mode, request.steps) for mode in self._due(request.steps)]
        started = self._clock()
        share = value_at(self._config.league.evaluation_share, request.steps)
        results[-1].results.results += self._evaluation.play(share, self._beat)
        for segment in results[-1].segments.values():
            segment.stats.count("worker_seconds/evaluation", self._clock() - started)
            for label, seconds in () if self._remote else OWN_SECONDS.items():
                segment.stats.count(f"part_seconds/{label}", seconds)
        OWN_SECONDS.clear()
        self._answered = time.perf_counter()
        return results

    def _due(self, steps: int) -> list[str]:
        """The modes to play now, each with its matches and the length of its segment set."""
        seats = {}
        for mode, share in self._mix.shares(steps).items():
            width = len(self._game.teams(mode))
            now = self._collectors[mode][0].matches.count if mode in self._collectors else None
            if (count := self._mix.matches(share, width, now)) != now:
                self._collectors[mode] = self._set_up(mode, count, steps)
            seats[mode] = count * width
        lengths = self._mix.lengths(seats, steps)
        for mode, length in lengths.items():
            self._collectors[mode][0].length = length or 1
        return [mode for mode, length in lengths.items() if length]

    def _play(self, mode: str, steps: int) -> RolloutResult:
        collector, lineups = self._collectors[mode]
        if isinstance(collector.matches, Drilling):
            collector.matches.set_difficulties(self._opponents.plan.difficulties)
        segments = collector.collect(steps)
        for name, segment in segments.items():
            if not reproducible(self._behaviours[name].game, mode, segment):
                segment.sample_states = segment.sample_places = None
            # In the slowest learner's decisions, as lengths are.
            self._mix.played(mode, segment.steps * collector.length / len(segment.valid), steps)
            segment.stats.count(f"mode_steps/{mode}", segment.steps)
        episodes, lineups.episodes = lineups.episodes, []
        return RolloutResult(mode, segments, MatchResults(episodes))

    def _configure(self, config: Config) -> None:
        """Episodes go on, under the new settings."""
        before, self._config = self._config, config
        learners, earlier = config.each_learner(), before.each_learner()
        games = {name: own.game for name, own in learners.items() if own.game != earlier[name].game}
        for name, behaviour in self._behaviours.items():
            behaviour.game = open_game(games[name]) if name in games else behaviour.game
            behaviour.gamma = discount(learners[name], behaviour.game)
        if config.game != before.game:
            self._game = open_game(config.game)
            self._mix.configure(self._game.modes)
        self._collectors = {m: own for m, own in self._collectors.items() if m in self._game.modes}
        for collector, lineups in self._collectors.values():
            lineups.settings = self._league()
            if games or config.game != before.game:
                collector.configure(config.game, games)

    def _league(self) -> LeagueSettings:
        league = self._config.league
        # Where seats vary, the learner's might otherwise all be empty ones.
        return league.model_copy(update={"full_teams": True}) if self._game.seats_vary else league

    def _players(self, own: WorkerConfig) -> tuple[Mapping[str, Behaviour], OpponentCache]:
        return (
            behaviour_policies(own.config, own.send_states),
            OpponentCache(self._game, own.locate, own.check_import, self._rng),
        )

    def _clock(self) -> float:
        """What the parts of the worker's time are measured by."""
        return time.perf_counter()

    def _set_up(self, mode: str, count: int, steps: int) -> tuple[Collector, ModeLineups]:
        config, teams, rng = self._config, self._game.teams(mode).tolist(), self._rng
        matches = self._game.episodes(mode, count, int(rng.integers(2**63)), steps)
        lineups = ModeLineups(mode, teams, self._league(), config.roles, self._opponents, rng)
        length = config.workers.segment_steps
        collector = Collector(
            matches,
            self._behaviours,
            lineups,
            length,
            rng,
            lambda: self._beat(count * len(teams)),
            self._clock,
        )
        return collector, lineups

    def _beat(self, seats: int = 0) -> None:
        self._work += STEP_COST + seats * SEAT_COST
        if self._heartbeat:
            self._heartbeat()


def start_workers(
    source: RequestSource[RolloutRequest],
    worker_config: WorkerConfig,
    sizes: Sizes,
    seed: Sequence[int],
    warn: Callable[[str], None],
) -> WorkerPool:
    def start(*launch: int) -> WorkerProcess:
        patience = Patience(worker_config.config.workers.timeout_seconds)
        service = partial(_service, worker_config, [*seed, *launch])
        return WorkerProcess(service, patience, sizes.result_bytes)

    return WorkerPool(source, sizes.workers, start, warn)


def _service(
    worker_config: WorkerConfig, seed: Sequence[int], signals: Signals
) -> Callable[[bytes], bytes]:
    worker = Worker(worker_config, seed, signals.heartbeat)

    def answer(request: bytes) -> bytes:
        with one_thread():
            results = worker.collect(RolloutRequest.decode(request))
        return pack(*results) if worker_config.remote else bundle_results(results).encode()

    return answer
