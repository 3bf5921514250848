"""`scrim report`: its diagnosis of bots with a planted flaw, and its refusals."""

import json
import re
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

import scrim
from scrim.players.resolve import resolve_player
from scrim.players.share import Share
from scrim.report.estimates import event_rate, ratio
from scrim.report.measures import TEAM_PLAY
from scrim.report.scouting import strongest_but
from scrim.report.search import finding
from scrim.storage.downloads import Download
from tests.running import train

FLAWS = {"never_jumps": "jump", "never_boosts": "boost", "idles_at_kickoffs": "kickoff"}
BOTS = "tests.report.bots"


@pytest.fixture
def report(cli):
    def report(player, against, *options):
        printed = cli("report", player, "--against", against, "--points", 40, "--json", *options)
        return json.loads(printed.out)

    return report


def basics(result):
    return [weakness["name"] for weakness in result["weaknesses"] if weakness["basic"]]


# Chaser is weaker, and never jumps either. Necto is stronger than the striker.
@pytest.mark.parametrize(("base", "against"), [("striker", "necto"), ("necto", "chaser")])
@pytest.mark.parametrize("flaw", [*FLAWS, "sound"])
def test_a_planted_flaw_is_named_first_and_a_sound_bot_has_none(
    report, shared, base, against, flaw
):
    against = f"necto:{shared}/opponents/necto.safetensors" if against == "necto" else against
    result = report(f"{BOTS}:{base}_{flaw}", against)
    assert len(result["weaknesses"]) == 3
    assert basics(result) == ([] if flaw == "sound" else [FLAWS[flaw]])
    assert flaw == "sound" or result["weaknesses"][0]["name"] == FLAWS[flaw]


def test_a_bot_that_misses_the_ball_is_told_that_first(report):
    result = report("idle", "chaser")
    assert basics(result) == ["reach", "boost", "kickoff"]
    assert result["team_play"] == [] and result["since"] is None


def test_the_counts_add_up_and_agree_with_a_match(report):
    result = report(f"{BOTS}:striker", "chaser", "--mode", "2v2", "--seed", 3)
    match = scrim.match(f"{BOTS}:striker", "chaser", mode="2v2", points=40, seed=3)
    assert result["open"] == {key: match[key] for key in result["open"]}
    assert result["box"][1].items() > match["box"][1].items()
    assert result["box"][0]["jumps_per_minute"] > result["box"][1]["jumps_per_minute"] == 0
    goals = [sum(cause[key] for cause in result["causes"]) for key in ("scored", "conceded")]
    assert goals == np.add(result["open"]["goals"], result["kickoff"]["goals"]).tolist()
    assert [measure["name"] for measure in result["team_play"]] == list(TEAM_PLAY)
    crowding = result["team_play"][1]["values"]
    assert all(side["low"] > 0.4 and side["count"] == 20 for side in crowding), "both chase"


def test_the_terminal_shows_team_play_beside_the_opponents(cli):
    printed = cli(
        "report", "idle", "--against", "chaser", "--mode", "3v3", "--points", 40, "--out", "r.html"
    )
    assert re.search(r"Time with nobody back( +\d+% \(\d+% to \d+%\)){2}\n", printed.out)


def test_the_opponent_is_the_strongest_other_player_at_hand(monkeypatch):
    assert strongest_but(resolve_player("idle")) == "ace"
    assert strongest_but(resolve_player("ace")) == "chaser"
    assert strongest_but(resolve_player("chaser"), resolve_player("ace")) == "random"
    monkeypatch.setattr(Download, "is_cached", lambda download: "nexto" not in download.url)
    assert strongest_but(resolve_player("chaser")) == "necto"


def test_a_rates_interval_covers_the_truth_95_times_in_100():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        minutes = rng.exponential(0.25, 200)
        jumps = rng.poisson(minutes * rng.gamma(4, 3, 200))  # 12 a minute, varying by point
        estimate = ratio(list(zip(jumps, minutes, strict=True)))
        covered += estimate.low < 12 < estimate.high
    assert 920 < covered < 975


@pytest.mark.parametrize("truth", [0.02, 0.3, 5])
def test_the_interval_of_a_rare_event_holds_though_events_come_in_bunches(truth):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        minutes = rng.exponential(0.5, 120)
        events = rng.poisson(minutes * rng.gamma(1, truth, 120))
        estimate = event_rate(list(zip(events, minutes, strict=True)))
        covered += estimate.low < truth < estimate.high
    assert 920 < covered < 990


@pytest.mark.parametrize("estimate", [ratio, event_rate])
def test_no_time_played_gives_no_samples_and_no_nan(estimate):
    assert astuple(estimate([(0, 0), (0, 0)])) == (0, 0, 0, 0)


def test_a_run_gets_a_page_which_replaces_an_earlier_one(cli, run):
    train(run, 1)
    for against in ("idle", "chaser"):
        printed = cli("report", run, "--against", against, "--points", 40, "--out", "new/r.html")
        assert "1. It seldom reaches the ball." in printed.out
        assert "Playing 40 points of 1v1" in printed.err
        page = Path("new/r.html").read_text("utf-8")
        assert f"<title>run against {against}:" in page
        assert str(run.parent) not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chaser", "as in --out report.html"),
        ("chaser --out r.png", "ends in .html"),
        ("chaser --out mine.html", "is not an earlier report"),
        ("chaser --out mine.html/r.html", "which is a file"),
        ("chasr --out r.html", "Did you mean chaser?"),
        ("aimer --out r.html", "is for Rocket League"),
        ("idle --against aimer --out r.html", "is for Rocket League"),
        ("chaser --mode 2v1 --out r.html", "teams of one size"),
        ("chaser --points 41 --out r.html", "must be even"),
        ("chaser --points 10 --out r.html", "at least 40 points"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(cli, arguments, message):
    Path("mine.html").write_text("my own page")
    assert message in cli("report", *arguments.split(), code=2).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "mine.html": "my own page"
    }


def test_it_says_what_search_adds_to_a_player_that_can(report):
    assert report("idle", "idle")["search"] is None
    search = report("ace+search=4", "chaser")["search"]
    assert search["points"] == 4 and search["own_critic"] and search["finding"]


@pytest.mark.parametrize(
    ("share", "borrowed", "words"),
    [
        (Share(0.8, 0.66, 0.9), False, "the actor is the weaker half"),
        (Share(0.48, 0.35, 0.62), False, "the critic is the weaker half"),
        (Share(0.6, 0.4, 0.8), False, "too few"),
        (Share(0.8, 0.66, 0.9), True, "ace's. That helps"),
    ],
)
def test_the_gain_from_search_names_the_weaker_half(share, borrowed, words):
    assert words in finding(share, borrowed)
