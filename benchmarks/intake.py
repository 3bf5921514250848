"""200 synthetic volunteers replay real segments, and the learner takes them in without training."""

import argparse
import contextlib
import multiprocessing
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import measuring  # noqa: F401 (it finds the tests)
import numpy as np
import torch

from scrim.league.plan import MatchmakingPlan
from scrim.runs.request import Request
from scrim.runs.setup import open_run
from scrim.workers.messages import RolloutRequest, RolloutResult
from scrim.workers.packing import pack
from scrim.workers.queue import ExperienceQueue
from scrim.workers.redis.address import Server
from scrim.workers.redis.chunks import CHUNK_BYTES, split
from scrim.workers.redis.upload_reader import UploadReader
from scrim.workers.sizing import choose_sizes
from scrim.workers.worker import Worker, WorkerConfig
from tests.servers import OwnServer

VOLUNTEERS = 200
LAUNCH = b"replayed"


def replay(url: str, uploads: list[bytes], length: int) -> None:
    server, waiting = Server.parse(url), iter(uploads)

    def volunteer(name: str) -> None:
        client = server.connect()
        while True:
            if taken := client.blpop([server.credits], timeout=1):
                if not (data := next(waiting, None)):
                    return
                sending = client.pipeline(transaction=False)
                for chunk in split(LAUNCH, taken[1], data):
                    sending.xadd(server.uploads, {"name": name, "chunk": chunk}, maxlen=length)
                sending.execute()

    for number in range(VOLUNTEERS):
        threading.Thread(target=volunteer, args=(f"friend {number}",), daemon=True).start()
    time.sleep(600)


def distinct(result: RolloutResult, number: int) -> RolloutResult:
    """The same steps, changed just enough not to be a duplicate."""
    ((name, segment),) = result.segments.items()
    return replace(
        result,
        segments={name: replace(segment, log_probs=segment.log_probs - np.float32(number / 1e6))},
    )


def measure(preset: str, states: bool, folder: Path, count: int) -> None:
    with open_run(Request(preset, folder / "run"), lambda _: None) as run:
        weights = {name: learner.weights() for name, learner in run.learners.items()}
        config, request = run.config, RolloutRequest(0, weights, MatchmakingPlan())
    sizes = choose_sizes(config, "cpu")
    worker = Worker(WorkerConfig(config, sizes.seats, run.folder.pool, True, states), [0])
    results = [worker.collect(request)[0] for _ in range(10)][2:]
    uploads = [pack(distinct(results[n % len(results)], n)) for n in range(count)]
    queue = ExperienceQueue({"bot": config.ppo.iteration_steps}, sizes.result_steps, 1)
    queue.publish(request.weights, 0, request.plan)
    with contextlib.closing(OwnServer(folder)) as own:
        server, bound = Server.parse(own.url), config.remote.queue_mb << 20
        client, reader = server.connect(), UploadReader(server, queue, config, sizes, LAUNCH)
        reader.validator.remember(request)
        arguments = (own.url, uploads, bound // CHUNK_BYTES)
        crowd = multiprocessing.get_context("spawn").Process(
            target=replay, args=arguments, daemon=True
        )
        crowd.start()
        while client.info("clients")["blocked_clients"] < VOLUNTEERS // 2:
            time.sleep(0.1)
        steps, started, before = 0, time.process_time(), client.info("cpu")
        while steps < 0.9 * count * results[0].steps:
            reader.step(client)
            while rollouts := queue.take(0):
                steps += rollouts.steps
        seconds, after = time.process_time() - started, client.info("cpu")
        serving = sum(after[key] - before[key] for key in ("used_cpu_sys", "used_cpu_user"))
        print(
            f"{preset}, {'states' if states else 'observations':12}: {steps / seconds:,.0f} steps "
            f"a second a core from {len(queue.worker_stats.connected())} volunteers; "
            f"{len(uploads[0]) / results[0].steps:.0f} bytes a step; the server took "
            f"{serving / steps * 1e6:.2f} µs a step and at most "
            f"{client.info('memory')['used_memory_peak'] >> 20} MB of {bound >> 20}",
            flush=True,
        )
        crowd.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", default=["reference", "starter"])
    parser.add_argument("--uploads", type=int, default=800)
    options = parser.parse_args()
    torch.set_num_threads(1)
    for preset in options.presets:
        for states in (True, False):
            with tempfile.TemporaryDirectory() as scratch:
                measure(preset, states, Path(scratch), options.uploads)
