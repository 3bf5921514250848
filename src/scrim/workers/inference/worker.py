"""A worker process that has two batches of matches, and no networks."""

import pickle
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scrim.games.registry import open_game
from scrim.league.opponent_cache import OpponentCache
from scrim.models.saved_settings import saved_settings
from scrim.players.loaded import MODIFIERS, LoadedPlayer
from scrim.rollouts.behaviour import Behaviour
from scrim.storage.bundle import Bundle
from scrim.workers.inference.client import InferenceClient, RemoteBehaviour, RemotePlayer
from scrim.workers.inference.lane import Lane
from scrim.workers.messages import RolloutRequest, RolloutResult
from scrim.workers.process import Signals
from scrim.workers.worker import Worker, WorkerConfig, discount


class LaneWorker(Worker):
    def __init__(
        self,
        worker_config: WorkerConfig,
        seed: Sequence[int],
        heartbeat: Callable[[], None],
        client: InferenceClient,
    ) -> None:
        self._client = client
        super().__init__(worker_config, seed, heartbeat)

    def _players(self, own: WorkerConfig) -> tuple[Mapping[str, Behaviour], OpponentCache]:
        behaviours = {}
        for name, learner in own.config.each_learner().items():
            game = open_game(learner.game)
            behaviours[name] = RemoteBehaviour(
                game=game, gamma=discount(learner, game), name=name, client=self._client
            )
        opponents = OpponentCache(self._game, own.locate, own.check_import, self._rng, self._read)
        return behaviours, opponents

    def _read(self, path: Path, name: str, check_import: Callable[[str], None]) -> LoadedPlayer:
        bundle = Bundle.load(path, "policy", "bot")
        if MODIFIERS in bundle.metadata:  # a search asks too often to wait for the learner
            return LoadedPlayer.load(path, name, check_import)
        if bundle.metadata["kind"] == "bot":
            return RemotePlayer(name, bot=bundle.metadata["bot"], client=self._client)
        game = saved_settings(bundle, path, check_import).game
        return RemotePlayer(name, game=game, client=self._client)

    def _clock(self) -> float:
        return time.perf_counter() - self._client.waited


def service(
    worker_config: WorkerConfig, seed: Sequence[int], lanes: Sequence[Lane], signals: Signals
) -> Callable[[bytes], bytes]:
    """It answers a request with the results of each lane, by the lane's number."""
    turn, threads = threading.Lock(), ThreadPoolExecutor(len(lanes))
    workers = [
        LaneWorker(worker_config, [*seed, place], signals.heartbeat, InferenceClient(lane, turn))
        for place, lane in enumerate(lanes)
    ]

    def collect(worker: LaneWorker, request: RolloutRequest) -> list[RolloutResult]:
        with turn:
            return worker.collect(request)

    def answer(data: bytes) -> bytes:
        request, started = RolloutRequest.decode(data), time.perf_counter()
        results = list(threads.map(collect, workers, [request] * len(workers)))
        _count_idle_time([own for lane in results for own in lane], time.perf_counter() - started)
        numbers = (lane.number for lane in lanes)
        return pickle.dumps(dict(zip(numbers, results, strict=True)))  # only ever to the parent

    return answer


def _count_idle_time(results: Sequence[RolloutResult], seconds: float) -> None:
    """Inference has cost the worker the time in which neither batch could play."""
    for name, first in results[0].segments.items():
        counts = [item for result in results for item in result.segments[name].stats.counts.items()]
        busy = sum(spent for part, spent in counts if part.startswith("worker_seconds/"))
        first.stats.count("worker_seconds/inference", max(seconds - busy, 0))
