"""`scrim watch` and `scrim play`, as a user starts them."""

import json
import re
import socket
import sys

import pytest
from playwright.sync_api import expect

import scrim
from tests.running import flags, metrics, wait_for
from tests.viewer.matches import SMALL_WINDOW, TANKS
from tests.workers.redis.conftest import serve  # noqa: F401


def address(command):
    return wait_for(lambda: re.search(r"Open (http://127\.0\.0\.1:\d+/)", command.output))[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("watch chaser chasr", "Did you mean chaser?"),
        ("watch chaser idle --mode 1v0", "needs two sides"),
        ("watch chaser idle --port 70000", "--port must be"),
        ("watch chaser idle --rlviser", 'pip install ".[rlviser]"'),
        ("watch aimer idle --rlviser", "RLViser cannot show tanks"),
        ("watch chaser", "Name a second player"),
        ("watch chaser idle --drive", "use scrim play"),
        ("watch chaser idle --set seed=1", "chaser is neither"),
        ("watch mine.toml", "no preset or file mine.toml"),
        ("watch starter --set game.rewards.tuch=1", "Did you mean touch?"),
        ("watch starter --mode 5v5", "there is no mode"),
        ("watch tanks chaser", "has no player chaser"),
        ("play", "Name an opponent"),
        ("play chaser --side green", "--side"),
        ("play chaser --with idle --mode 1v1", "Blue has no seat left for idle"),
        ("play chaser --name ann", "Add --redis"),
    ],
)
def test_a_mistake_is_refused(cli, monkeypatch, arguments, message):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "rlviser_py", None)
        assert message in cli(*arguments.split(), "--no-browser", code=2).err


def test_a_busy_port_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert f"Port {port} is in use" in cli("watch", "idle", "idle", "--port", port, code=2).err


def test_an_outside_game_is_refused(cli):
    scrim.train(
        {"game": {"env": "tests.games.adapters.relay:Relay"}}, "run", steps=1, settings=TANKS
    )
    for command in (("watch", "run", "random"), ("play", "run")):
        assert "cannot be watched or played" in cli(*command, code=2).err


def test_a_persons_match_trains_the_run_and_outlasts_its_learner(serve, launch, run, cli, page):  # noqa: F811
    url = serve().url
    settings = {"ppo.iteration_steps": 16, "checkpoints.every_seconds": 0}
    learner = launch("train", "--out", run, "--redis", url, *flags(settings))
    person = launch("play", "--redis", url, "--name", "<b>x</b>", "--no-browser", "--port", 0)
    page.set_viewport_size(SMALL_WINDOW)
    page.goto(address(person))
    expect(page.locator("#players button")).to_contain_text(["You", "bot"])
    expect(page.locator("#note")).to_have_text(re.compile(r"<b>x</b>: [1-9]\d+ steps trained on$"))
    expect(page.locator("#players")).to_contain_text(re.compile(r"[1-9]\d* steps"))
    # The new weights reach the page before the status is written.
    wait_for(lambda: json.loads(cli("status", run, "--json").out)["steps"])
    status = json.loads(cli("status", run, "--json").out)
    assert status["contributors"] == {"<b>x</b>": status["steps"]}
    assert status["workers"]["<b>x</b>"]["refused"] == 0
    assert metrics(run)[0]["actor_update_size"] > 0

    learner.terminate()
    assert learner.wait(60) == 0
    steps = metrics(run)[-1]["steps"]
    with page.expect_navigation():  # the page finds the next match by itself
        status = scrim.train(out=run, steps=steps + 16, redis=url)
    assert status["contributors"]["<b>x</b>"] > steps
    page.goto("about:blank")
    page.problems[:] = [problem for problem in page.problems if "net::ERR_" not in problem]
    person.terminate()
    assert person.wait(60) == 0
