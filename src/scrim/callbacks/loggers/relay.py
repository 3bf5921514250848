"""Runs a logger in a worker process. Whatever becomes of that, training goes on."""

import importlib.util
import json
import os
import pkgutil
import queue
import sys
import threading
from collections.abc import Callable, Mapping
from functools import partial

from scrim.callbacks.loggers.protocol import Logger, Origin
from scrim.config.schema import MetricsSettings
from scrim.extras import require
from scrim.workers.channel import PeerFailed
from scrim.workers.process import Patience, Signals, WorkerProcess

# By the name of its setting, its module here and its library: a logger's title and its class.
LOGGERS = {"tensorboard": ("TensorBoard", "TensorBoardLogger"), "wandb": ("W&B", "WandbLogger")}
BACKLOG = 10_000  # lines
HUNG_SECONDS = 600.0  # over one line. A network may be away for minutes
CLOSE_SECONDS = 30.0
NOT_LOST = "metrics.jsonl has every figure."
INTRODUCE, CLOSE = b"introduce", b"close"  # any other request is a learner's name and its metrics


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
        self._log = log
        self._requests = queue.SimpleQueue[bytes]()
        self._behind = self._given_up = False
        service = partial(_serve, f"{__package__}.{kind}:{name}", origins)
        self._process = WorkerProcess(service, Patience(HUNG_SECONDS))
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def write(self, learner: str, line: Mapping[str, float]) -> None:
        if not self._feeder.is_alive():
            return
        if self._requests.qsize() < BACKLOG:
            self._requests.put(json.dumps([learner, line]).encode())
        elif not self._behind:
            self._behind = True
            self._log(f"{self._title} cannot keep up, and will miss updates. {NOT_LOST}")

    def close(self) -> None:
        self._requests.put(CLOSE)
        self._feeder.join(CLOSE_SECONDS)
        if self._feeder.is_alive():
            self._given_up = True
            self._log(f"{self._title} did not finish in {CLOSE_SECONDS:g} s. {NOT_LOST}")
            self._process.kill()

    def _feed(self) -> None:
        try:
            self._process.wait_until_ready()
            for place in self._process.call(INTRODUCE).decode().splitlines():
                self._log(f"{self._title}: {place}")
            for request in iter(self._requests.get, CLOSE):
                self._process.call(request)
            self._process.call(CLOSE)
        except PeerFailed as failure:
            if not self._given_up:
                self._log(f"{self._title}: {str(failure).strip().splitlines()[-1]}")
                self._log(f"{self._title} has stopped, and training goes on without it. {NOT_LOST}")
        finally:
            self._process.close()


def _serve(
    logger_class: str, origins: Mapping[str, Origin], _: Signals
) -> Callable[[bytes], bytes]:
    """In the logger's process, where a client library's own printing would spoil the panel."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115, PTH123
    make = pkgutil.resolve_name(logger_class)
    loggers: dict[str, Logger] = {learner: make(origin) for learner, origin in origins.items()}

    def answer(request: bytes) -> bytes:
        if request == INTRODUCE:
            return "\n".join(own.place for own in loggers.values() if own.place).encode()
        if request == CLOSE:
            for logger in loggers.values():
                logger.close()
        else:
            learner, line = json.loads(request)
            loggers[learner].write(line)
        return b""

    return answer
