"""A learner and volunteers as real processes, while things fail."""

import json
import os
import signal

import pytest
import redis

from scrim.workers.redis.address import Server
from scrim.workers.redis.chunks import HEADER
from tests.running import alive, contents, flags, metrics, newest, wait_for, wait_for_updates


def test_training_goes_on_through_every_outage_and_nothing_saved_is_lost(serve, launch, run, cli):
    server = serve()
    settings = {"checkpoints.every_seconds": 0, "league.pool_every": 20, "league.past_share": 0.3}
    command = ("train", "--out", run, "--redis", server.url, *flags(settings))

    def volunteer(name, send):
        return launch("worker", server.url, "--name", name, "--workers", 1, "--send", send)

    def status():
        return json.loads(cli("status", run, "--json").out)

    ann, bob = volunteer("ann", "states"), volunteer("<b>bob</b>", "observations")
    wait_for(lambda: "Waiting for a learner" in ann.output)
    learner = launch(*command)
    wait_for_updates(run)
    wait_for(lambda: status()["contributors"].keys() == {"ann", "<b>bob</b>"})
    rows = status()["workers"]
    assert 0 < rows["ann"]["bytes_per_step"] < rows["<b>bob</b>"]["bytes_per_step"]
    assert rows["ann"]["refused"] == 0
    assert "worker ann" in cli("status", run).out

    children = bob.children()
    bob.kill()
    wait_for(lambda: not any(map(alive, children)), seconds=30)
    wait_for_updates(run, 10)

    learner.kill()
    learner.wait()
    credit = newest(run).metadata["contributors"]
    pool = {path: data for path, data in contents(run / "pool").items() if "/bot-" in str(path)}
    learner = launch(*command)
    wait_for(lambda: "Taking volunteers" in learner.output)
    wait_for_updates(run, 10)

    server.close()
    wait_for(lambda: "No answer" in learner.output)
    server.start()
    wait_for_updates(run, 10)

    cli("ban", run, "Ann")
    assert ann.wait(60) == 2
    assert "banned the name ann" in ann.output
    learner.terminate()
    assert learner.wait(60) == 0
    after = status()["contributors"]
    assert after["<b>bob</b>"] == credit["<b>bob</b>"]
    assert after["ann"] > credit["ann"]
    assert sum(after.values()) == metrics(run)[-1]["steps"]
    assert {p: d for p, d in pool.items() if p.suffix == ".safetensors"}.items() <= contents(
        run / "pool"
    ).items()
    assert "Traceback" not in ann.output + learner.output


@pytest.mark.posix
def test_a_volunteer_waits_for_a_stalled_learner_and_local_workers_play_beside_it(
    serve, launch, run
):
    server = serve()
    learner = launch("train", "--out", run, "--redis", server.url, *flags({"workers.count": 1}))
    ann = launch("worker", server.url, "--name", "ann", "--workers", 1)
    wait_for_updates(run)
    wait_for(
        lambda: (
            json.loads((run / "status.json").read_text())["contributors"].keys() == {"ann", "local"}
        )
    )
    os.kill(learner.pid, signal.SIGSTOP)
    client, keys = redis.Redis(port=server.port), Server.parse(server.url)

    def uploads():
        chunks = [fields.get(b"chunk") for _, fields in client.xrange(keys.uploads)]
        return [HEADER.unpack_from(chunk)[1] for chunk in chunks if chunk], chunks.count(None)

    credits = {b"credit 1", b"credit 2"}
    client.rpush(keys.credits, *credits)
    wait_for(lambda: credits <= set(uploads()[0]))  # so it has used up the learner's, too
    heartbeats = uploads()[1]
    wait_for(lambda: uploads()[1] >= heartbeats + 2)
    assert len(credits) <= len(uploads()[0]) <= 16 + len(credits)  # the most credits there are
    os.kill(learner.pid, signal.SIGCONT)
    wait_for(lambda: "contributed" in ann.output)
    ann.terminate()
    assert ann.wait(30) == 0
