"""The sampler whose workers leave inference to the learner's process."""

import contextlib
import math
import pickle
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor

from scrim.algorithms.device import Device
from scrim.config.schema import Config
from scrim.games.registry import open_game
from scrim.hardware.machine import quick_thread_switches
from scrim.league.plan import MatchmakingPlan
from scrim.models.actor_critic import Actor
from scrim.models.weights import weights_of
from scrim.players.loaded import LoadedPlayer
from scrim.storage.pool import member_file
from scrim.workers.inference.server import InferenceServer
from scrim.workers.inference.worker import service
from scrim.workers.messages import RolloutRequest, RolloutResult, Weights
from scrim.workers.pool import WorkerPool
from scrim.workers.process import Patience, WorkerProcess
from scrim.workers.sampler import ProcessSampler, Volunteers
from scrim.workers.sizing import LANES, Sizes, spare_workers
from scrim.workers.worker import start_workers

OPPONENT_SECONDS = 10.0
SPARE_BYTES = 8192  # a seat, for what other players see. More goes in several exchanges


class LearnerInferenceSampler(ProcessSampler):
    runs_inference = True

    def __init__(
        self,
        config: Config,
        sizes: Sizes,
        pool: Path,
        volunteers: Volunteers | None,
        log: Callable[[str], None],
        actors: Mapping[str, Actor],
        device: Device,
    ) -> None:
        super().__init__(config, sizes, pool, volunteers, log)
        self._actors = actors
        self._device = device
        row_bytes = sizes.result_bytes // sizes.result_steps + SPARE_BYTES
        # A mode rounds its seats up to whole matches.
        lane_bytes = math.ceil((sizes.seats + 64) * row_bytes / 4096) * 4096
        self.server = InferenceServer(actors, self._load, device, LANES * sizes.workers, lane_bytes)
        self._workers = contextlib.ExitStack()
        self._serving = False  # whether those that are running have no networks
        self._league = config.league
        self._held = MatchmakingPlan()
        self._held_at = -math.inf

    @property
    def needs_weights(self) -> bool:
        return self._volunteers is not None or not self.runs_inference

    def publish(self, weights: Mapping[str, Weights], steps: int, plan: MatchmakingPlan) -> None:
        if self._serving and not self.runs_inference:
            self._workers.close()
            self._serving = False
            versions = {
                n: own.version for n, own in {**self._queue.current.weights, **weights}.items()
            }
            whole = {n: Weights(versions[n], weights_of(own)) for n, own in self._actors.items()}
            super().publish(whole, steps, plan)
            self._start_workers([self._config.seed, steps])
            return
        for name in weights if self.runs_inference else ():
            self.server.refresh(name)
        super().publish(weights, steps, plan)

    def configure(self, config: Config) -> None:
        if config.league != self._league:
            self._league, self._held_at = config.league, -math.inf
        super().configure(config)

    @contextlib.contextmanager
    def _local_workers(self, seed: list[int]) -> Iterator[None]:
        with self._workers:
            self._start_workers(seed)
            yield

    def _start_workers(self, seed: list[int]) -> None:
        def start(index: int, launch: int) -> WorkerProcess:
            lanes = [self.server.connect(LANES * index + place) for place in range(LANES)]
            process = WorkerProcess(
                partial(service, self._worker_config, [*seed, index, launch], lanes),
                Patience(self._config.workers.timeout_seconds),
                self._sizes.result_bytes,
            )
            for lane in lanes:
                lane.pipe.close()
            return process

        self._serving = self.runs_inference
        if self._serving:
            self._workers.enter_context(quick_thread_switches())
            self._workers.enter_context(self.server.running(self.fail))
            pool = WorkerPool(self, self._sizes.workers, start, self._log)
        else:  # each has one batch of matches, and takes more memory
            own = replace(self._worker_config, seats=LANES * self._sizes.seats)
            sizes = replace(self._sizes, workers=min(self._sizes.workers, spare_workers(0)))
            pool = start_workers(self, own, sizes, seed, self._log)
        self._workers.callback(pool.close)

    def next_request(self, timeout: float) -> RolloutRequest | None:
        """Its workers need the weights' versions, and not the weights."""
        if (request := super().next_request(timeout)) and self._serving:
            request.weights = {name: Weights(w.version, {}) for name, w in request.weights.items()}
            request.plan = self._with_few_opponents(request.plan)
        return request

    def deliver(self, request: RolloutRequest, answer: bytes | None) -> None:
        if not self._serving:
            super().deliver(request, answer)
            return
        lanes: dict[int, list[RolloutResult]] = pickle.loads(answer) if answer else {}
        for lane, results in lanes.items():
            self.server.add_observations(lane, results)
        self._deliver(request, [result for own in lanes.values() for result in own])

    def _with_few_opponents(self, plan: MatchmakingPlan) -> MatchmakingPlan:
        """Each network costs a forward pass. So all workers meet the same past self for a while."""
        if time.monotonic() - self._held_at > OPPONENT_SECONDS:
            self._held, self._held_at = plan, time.monotonic()
        held = self._held
        decks = {m: {name: deck[:1] for name, deck in own.items()} for m, own in held.decks.items()}
        return replace(plan, members=held.members | plan.members, decks=decks, elo=held.elo)

    def _load(self, name: str) -> tuple[Callable[[Tensor], Tensor], bool]:
        own = self._worker_config
        loaded = LoadedPlayer.load(member_file(own.pool, name), name, own.check_import)
        if loaded.policy:
            return loaded.policy.actor.to(self._device.torch), loaded.policy.actor.fixed_shapes
        bot: Any = loaded.player(open_game(self._config.game), 0.0, seed=0)
        return bot.network_on(self._device.torch.type), True
