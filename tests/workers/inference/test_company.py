"""A pause and a volunteer, beside a worker that leaves inference to the learner."""

import contextlib

from scrim.callbacks.controls import Controls
from scrim.runs.launch import train
from scrim.runs.request import Request
from scrim.runs.volunteer import wait_for_a_manifest
from scrim.training.progress import Limits
from scrim.training.trainer import TrainerCallback
from scrim.workers.packing import pack
from scrim.workers.redis.address import Server
from scrim.workers.redis.client import RedisClient
from scrim.workers.worker import Worker, WorkerConfig
from tests.running import SMALL, UPDATE, metrics, wait_for
from tests.servers import OwnServer

TICKS = 4
SETTINGS = SMALL | {
    "workers.inference": "learner",
    "workers.count": 1,
    "ppo.iteration_steps": 3 * UPDATE,  # so that an update mixes the two kinds of segment
    "policy.normalise_observations": True,
    "game.observation_extras": ["ball_prediction", "pads", "previous_actions"],
    "game.critic_extras": ["opponent"],
}


class Interlude(TrainerCallback):
    """Pauses until the worker has nothing left to play. Meanwhile a volunteer sends states."""

    def __init__(self, server, pool):
        self.server, self.pool, self.exchanges = server, pool, []

    def on_tick(self, trainer):
        (learner,) = trainer.learners.values()
        if learner.ppo.updates != 2 or len(self.exchanges) == TICKS:
            return
        if not self.exchanges:
            queue = trainer.sampler._queue
            # With no request open, no clock runs against the worker, however long the pause is.
            wait_for(lambda: not (queue._has_room() or queue._open))
            self.volunteer(trainer)
        self.exchanges.append(trainer.sampler.server.exchanges)
        trainer.paused = len(self.exchanges) < TICKS

    def volunteer(self, trainer):
        manifest = wait_for_a_manifest(self.server, Controls(), print)
        own = WorkerConfig(manifest.accept(None), 16, self.pool, send_states=True, remote=True)
        with contextlib.closing(RedisClient(self.server, "ann", manifest, 1, print)) as client:

            def has_the_newest_weights():
                client.weights_used.set()
                return client.request and client.request.weights["bot"].version == 2

            wait_for(has_the_newest_weights)
            assert client.uploader.reserve(timeout=60)
            client.send(b"credit 1", pack(*Worker(own, [0]).collect(client.request)))
            wait_for(trainer.sampler._queue.remote_backlog, seconds=60)


def test_play_stops_in_a_pause_and_goes_on_with_a_volunteers_steps(run, tmp_path, capsys):
    with contextlib.closing(OwnServer(tmp_path)) as redis:
        server = Server.parse(redis.url)
        interlude = Interlude(server, run / "pool")
        request = Request("starter", run, list(SETTINGS.items()), server=server)
        status = train(request, Limits(24 * UPDATE), callbacks=[interlude])
    assert interlude.exchanges == interlude.exchanges[:1] * TICKS != []
    assert status["contributors"]["ann"] == UPDATE
    assert status["contributors"]["local"] >= 23 * UPDATE
    assert "restarted" not in capsys.readouterr().out
    assert not any(line["skipped_batches"] for line in metrics(run))
