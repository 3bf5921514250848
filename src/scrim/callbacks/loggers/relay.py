"""The learner's end of a logger's process. Whatever becomes of that, training goes on."""

import contextlib
import importlib.util
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from typing import IO

import psutil

from scrim.callbacks.loggers.protocol import Origin
from scrim.config.schema import MetricsSettings
from scrim.extras import require

# By the name of its setting, its module here and its library: a logger's title and its class.
LOGGERS = {"tensorboard": ("TensorBoard", "TensorBoardLogger"), "wandb": ("W&B", "WandbLogger")}
BACKLOG = 10_000  # lines
CLOSE_SECONDS = 30.0
NOT_LOST = "metrics.jsonl has every figure."


def chosen_relays(settings: MetricsSettings) -> list[str]:
    return [kind for kind in LOGGERS if getattr(settings, kind)]


def require_clients(settings: MetricsSettings) -> None:
    """Refuses a missing extra, without loading one that is there into the learner."""
    for kind in chosen_relays(settings):
        found = importlib.util.find_spec(kind)
        if not (found and found.origin):  # a folder of logs of that name is found too
            require(f"{kind}.errors", kind)


class Relay:
    def __init__(self, kind: str, origins: Mapping[str, Origin], log: Callable[[str], None]):
        self._title, name = LOGGERS[kind]
        logger_class = f"{__package__}.{kind}:{name}"
        self._log = log
        self._lines = queue.SimpleQueue[str | None]()
        self._lines.put(json.dumps({n: own.model_dump(mode="json") for n, own in origins.items()}))
        self._behind = self._given_up = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "scrim.callbacks.loggers", logger_class],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"WANDB_ERROR_REPORTING": "false", **os.environ},
            encoding="utf-8",
            errors="replace",
            # Out of reach of Ctrl-C, so that it gets the last update too.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._listener = threading.Thread(
            target=self._listen, args=[self._process.stdout], daemon=True
        )
        self._listener.start()
        threading.Thread(target=self._feed, args=[self._process.stdin], daemon=True).start()

    def write(self, learner: str, line: Mapping[str, float]) -> None:
        if self._process.poll() is not None:
            return
        if self._lines.qsize() < BACKLOG:
            self._lines.put(json.dumps([learner, line]))
        elif not self._behind:
            self._behind = True
            self._log(f"{self._title} cannot keep up, and will miss updates. {NOT_LOST}")

    def close(self) -> None:
        self._lines.put(None)
        self._listener.join(CLOSE_SECONDS)
        if self._process.poll() is None:
            self._given_up = True
            self._log(f"{self._title} did not finish in {CLOSE_SECONDS:g} s. {NOT_LOST}")
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    child.kill()
            self._process.kill()
            self._process.wait()

    def _feed(self, pipe: IO[str]) -> None:
        with contextlib.suppress(OSError), pipe:  # `_listen` tells of its death
            for line in iter(self._lines.get, None):
                print(line, file=pipe, flush=True)

    def _listen(self, pipe: IO[str]) -> None:
        with pipe:
            for message in pipe:
                self._log(f"{self._title}: {message.rstrip()}")
        if self._process.wait() and not self._given_up:
            self._log(f"{self._title} has stopped, and training goes on without it. {NOT_LOST}")
