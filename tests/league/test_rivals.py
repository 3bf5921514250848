"""Matchmaking among players from outside the run, and by the user's own function."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import scrim
from scrim.league.elo import Episode
from scrim.league.league import League
from scrim.league.plan import MatchResults
from scrim.league.rating_table import Entry
from scrim.league.ratings import Result
from scrim.league.settings import LeagueSettings
from scrim.storage.bundle import Bundle
from scrim.storage.pool import Pool
from tests.callbacks.steering import Script
from tests.running import metrics, train

TEAMS = {"1v1": [0, 1]}


@pytest.fixture
def pool(tmp_path):
    pool = Pool(tmp_path / "pool")
    for steps in (0, 100, 200):
        pool.add_copy("bot", Bundle({"steps": steps}, {}))
    for name in ("strong", "yardstick"):
        pool.add_named(name, name, Bundle({"bot": name}, {}), "bot")
    return pool


def league_of(pool, **settings):
    settings = {"rivals": ["strong"], "yardsticks": ["yardstick"]} | settings
    return League(pool, LeagueSettings(**settings), TEAMS, ["bot"], None, [0])


def drawn(league, plans=20):
    return Counter(name for _ in range(plans) for name in league.plan().decks["1v1"]["bot"])


def test_a_rival_is_drawn_by_its_elo_and_a_yardstick_never(pool):
    league = league_of(pool)
    assert drawn(league).keys() == {"bot-0", "bot-1", "bot-2", "strong"}
    beaten = [Episode("1v1", ("bot", "strong"), (0, 1)), Episode("1v1", ("bot", "bot-2"), (0, 0))]
    league.record(MatchResults(beaten * 300))
    fair = drawn(league)
    assert fair["strong"] < fair["bot-2"] / 5
    assert league.metrics("bot")["versus/strong"] == 0
    league.configure(LeagueSettings(rivals=["strong"], matchmaking="hard"), TEAMS)
    assert drawn(league).most_common(1)[0][0] == "strong"


def test_a_rival_that_joins_late_starts_level_with_the_learner(pool):
    league = league_of(pool, rivals=[])
    league.record(MatchResults([Episode("1v1", ("bot", "bot-2"), (1, 0))] * 300))
    late = pool.add_named("late", "late", Bundle({"bot": "late"}, {}), "bot")
    league.configure(LeagueSettings(rivals=["late"]), TEAMS, [late])
    elo = league.plan().elo["1v1"]
    assert elo["late"] == elo["bot"] > 1200


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("players.steps == players.steps.max()", {"bot-2"}),
        ("~players.is_copy", {"strong"}),
        ('(players.name == "bot-1") * players.win_chance * (players.mode == "1v1")', {"bot-1"}),
        ("0 * players.elo", set()),
    ],
)
def test_a_users_function_chooses(pool, weights, expected):
    Path("mine.py").write_text(f"def choose(players): return {weights}")
    assert drawn(league_of(pool, matchmaking="mine:choose", win_loss=[2, 1])).keys() == expected


@pytest.mark.parametrize(
    ("weights", "message"),
    [("-players.elo", "a weight below 0"), ("[1]", r"\(4,\) was due"), ("players.rank", "rank")],
)
def test_a_faulty_function_is_named(pool, weights, message):
    Path("mine.py").write_text(f"def choose(players): return {weights}")
    with pytest.raises(scrim.UserError, match=f"(?s)matchmaking mine:choose.*{message}.*line 1"):
        league_of(pool).try_out(LeagueSettings(matchmaking="mine:choose"))


def test_rivals_that_could_never_be_met_are_refused(run):
    with pytest.raises(scrim.UserError, match="rivals needs a past_share above 0"):
        train(run, 1, {"league.rivals": ["chaser"]})


def test_another_runs_pool_joins_a_running_league_and_stays_when_that_run_is_gone(run):
    train("other", 2, {"league.pool_every": 1})
    league = {"league.rivals": ["other@pool", "idle"], "league.past_share": 1}
    settings = {"league.pool_every": 0}
    train(run, 3, settings, callbacks=[Script({1: lambda update: update.change(league)})])
    names = {"chaser", "ace", "idle", *(f"other_pool_bot_{number}" for number in range(3))}
    assert Pool(run / "pool").members.keys() == names
    shutil.rmtree("other")
    train(run, 7, settings)
    assert Pool(run / "pool").members.keys() == names
    met = {name for line in metrics(run)[-4:] for name in line if name.startswith("versus/")}
    assert "versus/pool" in met <= {"versus/pool", "versus/idle"}


def test_a_plan_looks_at_each_members_file_once(pool, monkeypatch):
    league, looked = league_of(pool), []
    monkeypatch.setattr(pool, "has", lambda member: looked.append(member.name) or True)
    members = league.plan().members
    assert sorted(looked) == sorted(members)


def test_there_is_no_rating_until_a_game_has_given_one(pool):
    league = league_of(pool)
    assert "rating/1v1" not in league.metrics("bot")
    league.record(MatchResults(results=[Result("1v1", ("bot-1", "bot-0"), (False, False), (2, 0))]))
    rating = league.ratings.rating_table("1v1").row(Entry("bot-1"))["rating"]
    assert league.metrics("bot")["rating/1v1"] == rating > 0
