"""`scrim watch FILE.replay`, on a real replay."""

import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import scrim
from scrim.games.registry import open_game
from scrim.viewer.live import viewer
from scrim.viewer.live.server import MatchServer
from scrim.viewer.renderers.rocket.replayed_game import read_match
from scrim.viewer.server import WebServer
from tests.viewer.matches import SMALL_WINDOW, play_until


@pytest.fixture(scope="module")
def replay(shared):
    return read_match(shared / "replays" / "1v1-short.replay")


@pytest.fixture
def watch(replay, monkeypatch):
    """The file is read once for all the tests."""
    monkeypatch.setattr(viewer, "read_match", lambda path: replay)
    return lambda spec=None: viewer.Viewer(print).set_up_replay(Path(), spec)


def go_to(live, share):
    live.seek({"share": share})
    live.poll()
    return live.frame()


def test_it_shows_the_match_with_its_goals_and_clock(watch):
    live = watch()
    assert (live.frame()["clock"], live.frame()["score"]) == ("5:00", [0, 0])
    go_to(live, 0.3)
    goal = play_until(live, lambda frame: frame["call"])
    assert (goal["call"], goal["score"], goal["clock"]) == ("Orange scores", [0, 1], "4:30")
    assert goal["scene"]["ball"]["at"][1] < -5120
    kickoff = play_until(live, lambda frame: not frame["call"])
    assert kickoff["scene"]["ball"]["at"][:2] == [0, 0] and live.matches.age[0] < 8
    assert (go_to(live, 1)["call"], live.frame()["score"]) == ("The end", [0, 4])
    play_until(live, lambda frame: frame["score"] == [0, 0])


def test_a_policy_values_each_seat_and_changes_nothing(watch):
    live, alone, ace = watch("ace"), watch(), scrim.load_policy("ace")
    for one in (live, alone):
        go_to(one, 0.34)  # just before orange scores
        for _ in range(16):
            one.tick()
    frame = live.frame()
    assert frame["scene"] == alone.frame()["scene"]
    blue, orange = frame["insights"]
    assert blue["value"] < 0 < orange["value"]
    seen = open_game(ace.game).observe_states("1v1", live.matches.state.data)
    likeliest = [insight["actions"][0][1] for insight in (blue, orange)]
    np.testing.assert_allclose(likeliest, ace.probabilities(seen).max(axis=1), rtol=1e-4)


def test_a_scripted_bot_shows_its_action(watch):
    assert watch("idle").frame()["insights"][1]["actions"] == [("coast", 1)]


def test_the_slider_moves_the_match(watch, chromium, request):
    match_server, stop = MatchServer(watch("ace")), threading.Event()
    thread = threading.Thread(target=match_server.run, args=(stop.is_set,))
    with WebServer(match_server.site) as server:
        thread.start()
        try:
            page = request.getfixturevalue("page")
            page.set_viewport_size(SMALL_WINDOW)
            page.goto(server.url)
            page.click("#pause")
            expect(page.locator("#status")).to_have_text("Paused")
            page.locator("#timeline").fill("0.6")
            expect(page.locator("#orange-score")).to_have_text("2")
            expect(page.locator("#value")).not_to_be_empty()
            expect(page.locator("#rewards-card")).to_be_hidden()
            page.close()
        finally:
            stop.set()
            thread.join()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.REPLAY", "a.REPLAY cannot be shown: it is damaged"),
        ("idle b.replay", "b.replay cannot be shown: it cannot be read"),
        ("a.REPLAY --drive", "takes no --drive"),
    ],
)
def test_a_mistake_is_refused(cli, arguments, message):
    Path("a.REPLAY").write_text("no replay")
    assert message in cli("watch", *arguments.split(), "--no-browser", code=2).err
