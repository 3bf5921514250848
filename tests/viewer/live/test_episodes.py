"""A run as it trains, and a preview of settings: behind the page, on it, and recorded."""

import json
import os
from pathlib import Path

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from scrim.errors import UserError
from scrim.storage.bundle import Bundle
from scrim.storage.formats import FORMATS
from scrim.viewer.live import episode_match
from scrim.viewer.live.scenarios import Subject
from scrim.viewer.live.seated import SHARED
from tests.running import UPDATE, contents, train
from tests.viewer.matches import SMALL_WINDOW, play_until, served, set_up

LEAGUE = {
    "game.modes": {"1v1": 1, "2v2": 1},
    "game.starts": {"shot": 1, "goalie": 1},
    "league.pool_every": 1,
    "league.past_share": 0.3,
    "league.opponents": {"chaser": 0.3},
}
SETTINGS = """
[game]
modes = { 1v1 = 1 }
zero_sum = 1
starts = { kickoff = 1, aerial = 1e-9 }
rewards = { "mine:fast" = WEIGHT }
"""
REWARD = "def fast(state):\n    return (state.cars.velocity**2).sum(axis=-1) > SPEED**2\n"


def save(name, text):
    """With a later time than before, however coarse the file system's clock."""
    path = Path(name)
    before = path.stat().st_mtime if path.exists() else 0
    path.write_text(text)
    os.utime(path, (before + 10, before + 10))


@pytest.fixture
def mine(monkeypatch):
    monkeypatch.setattr(episode_match, "POLL_SECONDS", -1)
    save("mine.toml", SETTINGS.replace("WEIGHT", "2"))
    save("mine.py", REWARD.replace("SPEED", "100"))
    return "mine.toml"


def skip(live, start=""):
    live.choose({"start": start})
    live.poll()
    return live.frame()


def paid(live, seconds=0.5):
    """Each seat's rewards in the last step, some time into the episode."""
    live.poll()
    frame = play_until(live, lambda _: live.matches.age[0] >= seconds * 120)
    return [{name: now for name, now, _ in own["rewards"]} for own in frame["insights"]]


def test_a_drill_is_shown_with_its_own_mode_starts_and_endings_and_its_newest_weights(run):
    train(run, 1, config="recovery")
    match = set_up(Subject(str(run)), temperature=1)
    frame = play_until(match.live, lambda frame: frame["call"])
    mode, start = frame["title"].split(" · ")
    assert (mode, frame["teams"], frame["call"], frame["clock"]) == ("1v0", [0], "Cut off", "0:01")
    assert start in frame["starts"]
    assert {"half_flip", "wavedash"} <= set(frame["starts"])
    assert "boost_spent" in [name for name, *_ in frame["insights"][0]["rewards"]]
    assert frame["insights"][0]["value"] is not None

    steps = train(run, 3, config="recovery")["steps"]
    frame = play_until(match.live, lambda frame: not frame["call"])
    assert frame["players"] == [{"name": "run", "steps": steps, "rating": None}]
    assert match.said == [f"Now showing the policy of {steps} steps."]
    with pytest.raises(UserError, match="trains in 1v0, and not in 1v1"):
        set_up(Subject(str(run)), mode="1v1")


def test_a_run_meets_its_own_opponents_with_their_ratings_and_is_left_as_it_was(run, cli):
    train(run, 2, LEAGUE)
    result = {"mode": "1v1", "players": ["bot-1", "chaser"], "greedy": [False] * 2, "score": [0, 3]}
    with (run / "pool" / "results.jsonl").open("a") as file:
        file.write(json.dumps({"format": FORMATS["results"], **result}) + "\n")
    rows = json.loads(cli("ratings", run, "--json").out)
    (rating,) = [row["rating"] for row in rows if row["games"] and row["player"] == "chaser"]
    before, live = contents(run), set_up(Subject(str(run)), temperature=1).live
    titles, names, ratings = set(), set(), set()
    for _ in range(30):
        frame = skip(live)
        live.tick()
        seated = [player["name"] for player in frame["players"]]
        assert live.matches.state.cars.learner[0].tolist() == [name == "run" for name in seated]
        assert seated[frame["focus"]] == "run"
        titles.add(frame["title"])
        names |= {name.partition("-")[0] for name in seated}
        if len(seated) == 2 and "chaser" in seated:
            ratings.add(frame["players"][seated.index("chaser")]["rating"]["rating"])
    assert titles == {f"{m} · {start}" for m in ("1v1", "2v2") for start in ("shot", "goalie")}
    assert names == {"run", "run@bot", "chaser"}
    assert ratings == {rating}
    assert contents(run) == before

    assert "Add --mode 1v1 or 2v2" in cli("record", run, "--out", "a.npz", code=2).err
    outs = ("--out", "a.npz", "--out", "a.mp4", "--width", 240)
    said = cli("record", run, "--mode", "2v2", "--seconds", 2.5, *outs).out
    saved = np.load("a.npz")
    assert "3 episodes in 2.5 seconds" in said
    assert np.bincount(saved["episode"]).tolist() == [31, 31, 14]
    assert (saved["car_position"].shape, saved["lineups"].shape) == ((76, 4, 3), (3, 4))
    assert set(saved["starts"]) <= {"shot", "goalie"}
    with av.open("a.mp4") as video:
        assert video.streams.video[0].frames > 76


def test_a_lone_policy_plays_itself_but_cannot_have_a_library_run_as_its_start(run):
    train(run, 1)
    policy = Bundle.load(run / "policy.safetensors", "policy")
    policy.save(Path("theirs.safetensors"), "policy")
    players = set_up(Subject("theirs.safetensors")).live.frame()["players"]
    assert [(own["name"], own["steps"]) for own in players] == [("theirs", UPDATE)] * 2
    policy.metadata["game"]["starts"] = {"os:mkdir": 1}
    policy.save(Path("theirs.safetensors"), "policy")
    with pytest.raises(UserError, match="os:mkdir, from the installed package"):
        set_up(Subject("theirs.safetensors"))


def test_a_preview_goes_from_start_to_start_and_shows_the_one_that_is_asked_for(mine):
    live = set_up(Subject(mine)).live
    frame = play_until(live, lambda frame: frame["call"])
    assert (frame["title"], frame["clock"]) == ("1v1 · kickoff", "0:04")
    frame = skip(live, "aerial")
    assert frame["title"] == "1v1 · aerial"
    assert frame["scene"]["ball"]["at"][2] >= 600
    assert skip(live, "aerial")["scene"] != frame["scene"]
    with pytest.raises(ValueError, match="one of the settings' starts"):
        live.choose({"start": "os:mkdir"})
    assert not Path("runs").exists()


def test_a_persons_rewards_follow_each_edit_and_outlast_a_broken_one(mine):
    match = set_up(Subject(mine, driven=True))
    live = match.live
    live.players[-1].player.set_controls({"controls": [1, 0, 0, 0, 0, 0, 1, 0]})
    assert paid(live) == [{"mine:fast": 2, SHARED: 2}, {"mine:fast": 0, SHARED: -2}]
    save(mine, SETTINGS.replace("WEIGHT", "3"))
    assert paid(live)[0]["mine:fast"] == 3
    for name, text, cause in (
        (mine, SETTINGS, "not valid TOML"),
        (mine, "[game]\nname = 'tanks'", "another game"),
        (mine, SETTINGS.replace("WEIGHT", "3"), ""),
        ("mine.py", REWARD, "SPEED"),
    ):
        save(name, text)
        assert paid(live)[0]["mine:fast"] == 3
        trouble = live.frame()["trouble"]
        assert cause in trouble if cause else not trouble
    save("mine.py", REWARD.replace("SPEED", "2000"))
    assert paid(live)[0]["mine:fast"] == 0
    assert not live.frame()["trouble"]


def test_a_policy_in_a_preview_earns_the_settings_rewards_and_not_its_own(mine, run):
    train(run, 1)
    live = set_up(Subject(mine, str(run))).live
    assert set(paid(live)[0]) == {"mine:fast", SHARED}
    assert live.frame()["insights"][0]["actions"]


def test_tanks_are_recorded_duel_after_duel(cli):
    cli("record", "tanks", "aimer", "--seconds", 12, "--out", "a.npz")
    saved = np.load("a.npz")
    assert saved["score"][-1].sum() >= saved["episode"][-1] > 0


@pytest.fixture
def preview(mine):
    with served(Subject(mine, changes=[("game.modes", {"1v0": 1})], driven=True)) as match:
        yield match


def test_the_page_of_a_preview_and_the_bare_one(preview, page):
    page.set_viewport_size(SMALL_WINDOW)
    page.goto(preview.url)
    expect(page.locator("#status")).to_have_text("Live")
    page.keyboard.down("w")
    expect(page.locator("#rewards tr").first).to_contain_text("mine:fast+2.000")
    page.keyboard.press("p")
    page.locator("#start").select_option("aerial")
    expect(page.locator("#mode")).to_have_text("1v0 · aerial")
    expect(page.locator("#rewards tr").first).to_have_text("mine:fast0.0000.00")

    page.goto(preview.url + "overlay")
    expect(page.locator("#players")).to_have_text("You")
    for hidden in ("#pause", "#rewards", "h1"):
        expect(page.locator(hidden)).to_be_hidden()
    assert page.evaluate("() => getComputedStyle(document.body).backgroundColor").endswith(", 0)")


def test_any_policy_can_be_watched_at_a_drill_with_its_pay_and_its_verdict(run, cli):
    train(run, 1, {"game.drills": {"aerials": 0.2}})
    live = set_up(Subject(str(run), drill="flicks")).live
    frame = play_until(live, lambda frame: frame["call"])
    assert (frame["title"], frame["call"]) == ("1v1 · drill: flicks", "Missed")
    assert "drill flicks" in [name for name, *_ in frame["insights"][0]["rewards"]]
    for _ in range(8):
        frame = skip(live, "drill: aerials")
        assert frame["title"] == "1v1 · drill: aerials"
        assert live.matches.attempting()[0, frame["focus"]]
        assert live.matches.state.cars.on_ground.all()  # at full difficulty
    assert "Did you mean aerials" in cli("watch", run, "--drill", "arials", code=2).err
    assert "not with two players" in cli("watch", run, "idle", "--drill", "saves", code=2).err
