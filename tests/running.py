"""Small runs, in this process or as a user would start them."""

import json
import signal
import subprocess
import sys
import time

import psutil

import scrim
from scrim.storage.bundle import Bundle
from tests import forkserver

SCRIM = [sys.executable, "-m", "scrim"]
WINDOWS = sys.platform == "win32"
UPDATE = 128  # steps
SMALL = {
    "policy.actor": [16],
    "policy.critic": [16],
    "ppo.iteration_steps": UPDATE,
    "ppo.device": "cpu",
    "workers.count": 0,
    "workers.seats": 16,
    "workers.segment_steps": 8,
    "game.endings.time_limit_seconds": 1,
    "league.evaluation_share": 0,
}


def flags(settings=None, shorten=True):
    """Only Rocket League has endings to `shorten`."""
    small = {key: value for key, value in SMALL.items() if shorten or "endings" not in key}
    pairs = (small | (settings or {})).items()
    return [word for key, value in pairs for word in ("--set", f"{key}={json.dumps(value)}")]


def train(out, updates=2, settings=None, config="starter", **options):
    return scrim.train(
        config, out, steps=updates * UPDATE, settings=SMALL | (settings or {}), **options
    )


def metrics(folder):
    path = folder / "metrics.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def checkpoints(folder):
    return sorted((folder / "checkpoints").glob("*.safetensors"))


def newest(folder):
    return Bundle.load(checkpoints(folder)[-1], "checkpoint")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def wait_for_updates(folder, more=2):
    count = len(metrics(folder))
    wait_for(lambda: len(metrics(folder)) >= count + more)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class _Command:
    @property
    def output(self):
        return self.log.read_text("utf-8", "replace")

    def workers(self):
        children = self.children(recursive=WINDOWS)  # there, a launcher starts Python
        return list(filter(_is_worker, children))


def _is_worker(process):
    try:
        return "spawn_main" in " ".join(process.cmdline())
    except psutil.Error:  # it has just ended
        return False


class _Forked(_Command, forkserver.Fork):
    pass


class _Fresh(_Command, psutil.Popen):
    def __init__(self, log, arguments, **options):
        with log.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": subprocess.STDOUT}
            group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if WINDOWS else {}
            super().__init__([*SCRIM, *arguments], **streams | group | options)

    def terminate(self):
        """Asks it to stop. On Windows, psutil's own method would kill it."""
        self.send_signal(signal.CTRL_BREAK_EVENT if WINDOWS else signal.SIGTERM)


def launched(log, *arguments, fresh=False, **options):
    """A command in its own process, with its output in a file. It takes `Popen`'s options.

    Unless it is `fresh`, it may start with PyTorch and the trainer already imported.
    """
    kind = _Forked if not fresh and forkserver.can_fork(options) else _Fresh
    process = kind(log, [str(argument) for argument in arguments], **options)
    process.log = log
    return process
