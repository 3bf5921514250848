"""`scrim worker`: plays for whichever learner is on the server, until it is stopped."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from scrim.callbacks.console import StatusPanel
from scrim.callbacks.controls import Controls, listening
from scrim.config.schema import Config
from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.usercode.data import use_copies
from scrim.workers.redis.address import Server
from scrim.workers.redis.client import RedisClient
from scrim.workers.redis.file_cache import FileCache
from scrim.workers.redis.manifest import MANIFEST_KEY, LocalConfig, RunManifest
from scrim.workers.redis.remote_worker import RemoteWorker
from scrim.workers.redis.threads import RedisThreads
from scrim.workers.sizing import choose_sizes, spare_workers

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Volunteer:
    server: Server
    name: str
    workers: int | None
    local: LocalConfig | None
    send: str  # auto, states or observations

    def serve(self) -> None:
        panel = StatusPanel(keys="q quit")
        with listening() as controls, panel.running(), contextlib.ExitStack() as stack:
            stack.callback(use_copies, None)
            while manifest := wait_for_a_manifest(self.server, controls, panel.log):
                config = self._for_this_machine(manifest.accept(self.local), manifest)
                sizes, states = choose_sizes(config, learning=None), self._sends_states(config)
                panel.log(open_game(config.game).describe())
                panel.log(
                    f"Playing as {self.name} in {sizes.workers} process{'es' * (sizes.workers > 1)}"
                    f", and sending {'states' if states else 'observations'}."
                )
                client = RedisClient(self.server, self.name, manifest, sizes.workers, panel.log)
                with (
                    contextlib.closing(client),
                    contextlib.closing(
                        RemoteWorker(client, manifest, config, sizes, states, panel.log)
                    ),
                ):
                    while not (client.superseded or quits(controls)):
                        if client.failure:
                            raise client.failure
                        panel.show(self.name, _rows(client), replace(controls, paused=False))
                panel.log_rows(_rows(client))

    def _for_this_machine(self, config: Config, manifest: RunManifest) -> Config:
        count = self.workers or spare_workers(0)
        own = {"count": count, "seats": manifest.seats}
        workers = type(config.workers).model_validate(config.workers.model_dump() | own)
        return config.model_copy(update={"workers": workers})

    def _sends_states(self, config: Config) -> bool:
        games = [open_game(own.game) for own in config.each_learner().values()]
        obstacle = next((game.why_not_states for game in games if game.why_not_states), None)
        if obstacle and self.send == "states":
            raise UserError(f"This run cannot be sent states: {obstacle}. Use --send observations.")
        return not obstacle and self.send != "observations"


def wait_for_a_manifest(
    server: Server, controls: Controls, log: Callable[[str], None]
) -> RunManifest | None:
    """None if the user quits first. The files that the manifest names are then in use here."""
    if controls.quit:
        return None
    outcome: list[RunManifest | Exception] = []
    told = threading.Event()

    def ask() -> None:
        if data := client.get(server.down(MANIFEST_KEY)):
            manifest = RunManifest.decode(data)
            files = FileCache().copies(manifest.files, lambda sha: client.get(server.down(sha)))
            if files is not None:
                use_copies(files)
                outcome.append(manifest)
        elif not told.is_set():
            log(f"Waiting for a learner on {server.label}.")
            told.set()
        threads.closing.wait(1)

    with (
        server.connect() as client,
        contextlib.closing(RedisThreads(server, outcome.append)) as threads,
    ):
        threads.repeat(ask, log)
        while not outcome:
            if quits(controls):
                return None
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def quits(controls: Controls) -> bool:
    time.sleep(POLL_SECONDS)
    controls.poll()
    return controls.quit


def _rows(client: RedisClient) -> Iterator[tuple[str, str]]:
    if not (own := client.stats):
        yield "state", "waiting for the learner"
        return
    yield "speed", f"{own['steps_per_second']:,} steps/s"
    yield "contributed", f"{own['contributed']:,} steps"
    yield "lag", f"{own['lag']} updates"
    yield "dropped", f"{own['dropped_share']:.1%}"
    yield "upload", f"{own['bytes_per_step']:.0f} bytes a step"
    if own["refused"]:
        yield "refused", f"{own['refused']:,} uploads, the last for: {own['last_refusal']}"
