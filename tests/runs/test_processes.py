"""Real learners and workers, stopped in every way."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.running import (
    alive,
    checkpoints,
    flags,
    metrics,
    newest,
    wait_for,
    wait_for_updates,
)


@pytest.fixture
def start(launch, run):
    def start(settings=None, **options):
        return launch(
            "train", "--out", run, *flags({"workers.count": 1} | (settings or {})), **options
        )

    return start


def shared_memory(process):
    return {region.path for region in process.memory_maps() if region.path.startswith("/dev/shm")}


def test_twenty_kills_at_random_moments(start, run, cli):
    rng, steps = random.Random(0), None
    settings = {"checkpoints.every_seconds": 0, "league.pool_every": 3, "league.past_share": 0.3}
    for _ in range(20):
        learner = start(settings)
        wait_for(lambda: "learning on" in learner.output)  # noqa: B023
        assert steps is None or f"at {steps:,} steps" in learner.output
        if rng.random() < 0.6:  # otherwise, while its worker is starting
            wait_for_updates(run, 1)
        time.sleep(rng.uniform(0, 0.3))
        children, memory = learner.children(recursive=True), shared_memory(learner)
        learner.kill()
        learner.wait()
        wait_for(lambda: not any(map(alive, children)), seconds=30)  # noqa: B023
        assert not any(Path(path).exists() for path in memory)
        assert "cannot be read" not in learner.output
        steps = newest(run).metadata["steps"]
    logged = [line["steps"] for line in metrics(run)]
    assert steps > 0
    assert logged == sorted(set(logged))
    assert cli("ratings", run).err == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.posix
def test_a_signal_to_the_whole_group_saves_and_exits(start, run, number):
    learner = start(start_new_session=True)
    wait_for_updates(run)
    children = learner.children()
    os.killpg(learner.pid, number)
    assert learner.wait(60) == 0
    assert newest(run).metadata["steps"] == metrics(run)[-1]["steps"]
    assert "Traceback" not in learner.output
    assert "\x1b" not in learner.output  # plain lines, with no terminal
    wait_for(lambda: not any(map(alive, children)), seconds=10)


@pytest.mark.posix
def test_a_dead_or_hung_worker_is_restarted_until_it_keeps_failing(start, run):
    learner = start({"workers.timeout_seconds": 3})
    wait_for_updates(run)
    learner.workers()[0].suspend()
    wait_for(lambda: "no progress for 3 s" in learner.output)
    wait_for_updates(run)
    assert max(line["lag"] for line in metrics(run)) <= 1
    while learner.poll() is None:
        with suppress(Exception):
            learner.workers()[0].kill()
        time.sleep(0.05)
    assert learner.returncode == 1
    assert "failed 3 times in a row. It ended with exit code -9" in learner.output
    assert newest(run).metadata["steps"] == metrics(run)[-1]["steps"]


@pytest.mark.posix
def test_the_panel_and_its_keys(start, run, cli):
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    learner = start(
        {"league.evaluation_share": 0.5, "league.pool_every": 2, "league.yardsticks": []},
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # makes it its terminal
        env=os.environ | {"TERM": "xterm"},
    )
    shown = bytearray()

    def shows(text):
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 1 << 16))
        return text.encode() in shown

    for label in ("steps/s", "touches a minute", "goals a minute", "rating 1v1", "p pause"):
        wait_for(lambda: shows(label))  # noqa: B023
    assert "training" in cli("status", run).out
    os.write(screen, b"p")
    wait_for(lambda: shows("(paused)"))
    paused_at = metrics(run)[-1]["steps"]
    os.write(screen, b"s")
    wait_for(lambda: shows(f"Saved at {paused_at:,} steps"))
    assert str(paused_at) in checkpoints(run)[-1].name
    os.write(screen, b"p")
    wait_for(lambda: shows("") and metrics(run)[-1]["steps"] > paused_at)
    os.write(screen, b"q")
    wait_for(lambda: shows("") and learner.poll() is not None)
    assert learner.returncode == 0
    assert newest(run).metadata["steps"] == metrics(run)[-1]["steps"]
