"""Inference in the learner's process, with the CPU as its device: what it costs, and its bounds."""

import argparse
import multiprocessing
import threading
import time
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np
from measuring import settings, train

from scrim.config import loading
from scrim.config.validation import check
from scrim.games.registry import open_game
from scrim.league.plan import MatchmakingPlan
from scrim.workers.inference.client import InferenceClient
from scrim.workers.inference.lane import Call, Lane
from scrim.workers.inference.worker import LaneWorker
from scrim.workers.messages import RolloutRequest
from scrim.workers.worker import WorkerConfig

SEATS, LANES, SECONDS = 512, 30, 4
CONFIG = check(loading.read("reference"), "reference")
CONTEXT = multiprocessing.get_context("spawn")


def answer_at_random(pipe, shared) -> None:
    """Stands in for the learner."""
    memory, rng = np.ctypeslib.as_array(shared), np.random.default_rng(0)
    while True:
        for call in map(Call._make, pipe.recv()):
            call.answer_in(memory)[:, 0] = rng.integers(90, size=call.rows)
        pipe.send_bytes(b"")


def fed_by_one_core() -> float:
    """Steps for each second of a worker's CPU time, with the network taken out."""
    near, far = CONTEXT.Pipe()
    shared = CONTEXT.RawArray("B", 1 << 20)
    learner = CONTEXT.Process(target=answer_at_random, args=(far, shared), daemon=True)
    learner.start()
    turn = threading.Lock()
    client = InferenceClient(Lane(0, near, shared, 0, len(shared)), turn)
    worker = LaneWorker(WorkerConfig(CONFIG, SEATS, Path()), [0], lambda: None, client)
    request, steps = RolloutRequest(0, {}, MatchmakingPlan()), 0
    with turn:
        worker.collect(request)
        started = time.process_time()
        while (spent := time.process_time() - started) < SECONDS:
            steps += worker.collect(request)[0].steps
    learner.kill()
    return steps / spent


def physics_and_observations() -> float:
    game, rng = open_game(CONFIG.game), np.random.default_rng(0)
    matches, seats, spent, steps = game.episodes("1v1", SEATS // 2, 0, 0), np.arange(SEATS), 0, 0
    while spent < SECONDS:
        game.control(matches, seats, rng.integers(90, size=SEATS))
        started = time.process_time()
        matches.step(game.tick_skip)
        game.observe(matches)
        spent, steps = spent + time.process_time() - started, steps + SEATS
        if (over := matches.check_done().over).any():
            matches.reset(over, 0)
    return steps / spent


def ask_without_playing(lanes: list[Lane], size: int) -> None:
    """Stands in for many workers."""
    calls = {lane.pipe: [("bot", SEATS, size, "<f4", 1, 2, lane.start)] for lane in lanes}
    for pipe, own in calls.items():
        pipe.send(own)
    while True:
        for pipe in wait(list(calls)):
            pipe.recv_bytes()
            pipe.send(calls[pipe])


def host_seconds_an_exchange() -> float:
    """With a network of no size. Copying the observations is counted, though a GPU would do it."""
    from scrim.algorithms.device import Device
    from scrim.games.spaces import ActionSpace
    from scrim.models.actor_critic import Actor, ModelSpec
    from scrim.models.settings import PolicySettings
    from scrim.workers.inference.server import InferenceServer

    space = open_game(CONFIG.game).observation_space
    policy = PolicySettings(actor=[])
    actor = Actor(ModelSpec(settings=policy, observation_space=space, actions=ActionSpace.of(2)))
    device = Device(CONFIG.ppo.model_copy(update={"device": "cpu"}))
    server = InferenceServer({"bot": actor}, None, device, LANES, 1 << 18)
    lanes = [server.connect(number) for number in range(LANES)]
    workers = CONTEXT.Process(target=ask_without_playing, args=(lanes, space.size), daemon=True)
    workers.start()
    with server.running(print):
        while server.busy_seconds < SECONDS:
            time.sleep(0.02)
            for number in range(LANES):
                server._observations.pop((number, "bot"), None)
        workers.kill()
    return server.busy_seconds / server.exchanges


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", default="1e6")
    steps, runs = parser.parse_args().steps, {}
    for who in ("workers", "learner"):
        changes = settings("ppo.device=cpu", f"workers.inference={who}")
        run = runs[who] = train("reference", "--steps", steps, *changes)
        ratio = run.speed() / runs["workers"].speed()
        print(f"{who:8}{run.speed():8,.0f} steps/s {ratio:5.0%}, a worker {run.worker_mb:4.0f} MB")
    fed, alone = fed_by_one_core(), physics_and_observations()
    print(f"one core feeds {fed:,.0f} steps/s, {fed / alone:.0%} of physics and observations alone")
    seconds = host_seconds_an_exchange()
    print(
        f"an exchange of {SEATS} seats takes the learner {seconds * 1e6:.0f} us, "
        f"which bounds it at {SEATS / seconds:,.0f} steps/s"
    )


if __name__ == "__main__":
    main()
