from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from scrim import UserError
from scrim.config.schema import Config
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.games.rocket.modes import teams_of
from scrim.league import elo
from scrim.league.elo import Episode
from scrim.league.evaluation import Evaluation
from scrim.league.league import League
from scrim.league.lineups import ACTIVE, ModeLineups
from scrim.league.matchmaking import Steering, pick_pair, rival_weights
from scrim.league.opponent_cache import CACHED, OpponentCache
from scrim.league.plan import Fixture, MatchmakingPlan, MatchResults
from scrim.league.rating_table import Entry, RatingTable
from scrim.league.roles import Role
from scrim.league.settings import LeagueSettings
from scrim.storage.bundle import Bundle
from scrim.storage.pool import Pool, PoolMember
from scrim.workers.worker import WorkerConfig

DECK = [f"bot-{number}" for number in range(16)]


@pytest.mark.parametrize(
    ("kind", "team_size", "weights"),
    [
        ("uniform", 1, [1, 1, 1]),
        ("fair", 1, [1 / 4, 10 / 121, 10 / 121]),
        ("fair", 2, [1 / 16, (10 / 121) ** 2, (10 / 121) ** 2]),
        ("hard", 1, [1 / 4, 1 / 121, 100 / 121]),
        ("near", 1, [1, 1 / 6400, 1 / 6400]),
    ],
)
def test_the_weight_of_an_equal_a_weaker_and_a_stronger_member(kind, team_size, weights):
    lead = np.array([0, 400, -400.0])
    assert rival_weights(LeagueSettings(matchmaking=kind), lead, team_size) == approx(weights)


@pytest.mark.parametrize(
    ("results", "lead", "allowed"),
    [
        ([1], [-9, 9], [True, True]),
        ([1, 1], [-9, -5, 9], [True, True, False]),
        ([1, 1], [5, 9], [True, False]),  # none is higher, so the best
        ([0, 0.5], [-9, 5, 9], [False, True, True]),
        ([0], [-9, -5], [False, True]),
        ([1, 0, 1], [-9, 9], [True, True]),
    ],
)
def test_steering_toward_two_wins_for_a_loss(results, lead, allowed):
    steering = Steering()
    for result in results:
        steering.record(result, [2, 1])
    assert steering.allowed(np.array(lead), [2, 1]).tolist() == allowed


def league_of(folder, size, **settings):
    pool = Pool(folder)
    for _ in range(size):
        pool.add_copy("bot", Bundle({"steps": 0}, {}))
    return League(pool, LeagueSettings(**settings), {"1v1": [0, 1]}, ["bot"], None, [0])


def play_against_known_skills(league, rounds):
    """Member n is 100 × (n − 5) Elo better than the learner. Gives (member, won) for each game."""
    rng, games = np.random.default_rng(0), []
    for _ in range(rounds):
        for name in league.plan().decks["1v1"]["bot"]:
            won = rng.random() < elo.win_chance(100.0 * (5 - int(name[4:])))
            league.record(MatchResults([Episode("1v1", (name, "bot"), (int(not won), int(won)))]))
            games.append((int(name[4:]), won))
    return np.array(games)


@pytest.mark.parametrize("ratio", [[2, 1], [1, 2]])
@pytest.mark.parametrize("kind", ["uniform", "near"])
def test_the_win_loss_target_is_met_against_known_skills(tmp_path, ratio, kind):
    league = league_of(tmp_path, 11, matchmaking=kind, win_loss=ratio)
    won = play_against_known_skills(league, 150)[:, 1].mean()
    assert won / (1 - won) == approx(ratio[0] / ratio[1], rel=0.1)


@pytest.mark.parametrize(("kind", "mean"), [("fair", 5), ("near", 5), ("hard", 8)])
def test_the_running_elo_finds_the_right_rivals(tmp_path, kind, mean):
    members = play_against_known_skills(league_of(tmp_path, 11, matchmaking=kind), 150)[-800:, 0]
    assert members.mean() == approx(mean, abs=1)
    assert members.std() < 2.9  # 3.2 if drawn evenly


def test_a_plan_does_not_grow_with_the_pool(tmp_path):
    assert len(league_of(tmp_path, 200).plan().members) <= 32


def test_evaluation_goes_to_the_uncertain_and_to_fair_opponents_then_to_anyone():
    table, rng, present = (
        RatingTable(),
        np.random.default_rng(0),
        np.array([1, 1, 1, 1, 0], bool),
    )
    for name in "abcde":
        table.add(Entry(name))
    table.mu[:], table.sigma[:] = [0, 30, 31, 60, 30], [1, 5, 1, 1, 8]
    assert Counter(pick_pair(table, present, 2, rng) for _ in range(100))[1, 2] > 95
    assert len({pick_pair(table, present, 5, rng) for _ in range(200)}) == 12


def lineups(mode="1v1", roles=None, opponents=None, points=None, **settings):
    roles = roles or {"bot": Role()}
    decks = {mode: dict.fromkeys(roles, DECK)}
    points = {mode: dict.fromkeys(roles, 1000) | (points or {})}
    cache = SimpleNamespace(
        plan=MatchmakingPlan(opponents=opponents or {}, decks=decks, elo=points),
        can_play=lambda name: True,
    )
    settings, rng = LeagueSettings(**settings), np.random.default_rng(0)
    return ModeLineups(mode, teams_of(mode).tolist(), settings, roles, cache, rng)


def test_each_kind_of_opponent_has_its_share_and_sides_are_drawn():
    table = lineups(opponents={"chaser": 0.1}, past_share=0.3)
    drawn = Counter(tuple(name[:4] for name in table.draw([])) for _ in range(5000))
    expected = {("bot", "bot"): 0.6}
    for other, share in (("chas", 0.05), ("bot-", 0.15)):
        expected |= {("bot", other): share, (other, "bot"): share}
    assert {lineup: count / 5000 for lineup, count in drawn.items()} == approx(expected, abs=0.02)


@pytest.mark.parametrize("mode", ["1v1", "3v3"])
def test_a_few_pool_members_are_seated_at_a_time_and_they_rotate(mode):
    table, running, seated, met = lineups(mode, past_share=1), [], {}, set()
    for _ in range(3000):
        running = [*running[-20:], table.draw(list(seated))]
        present = dict.fromkeys(name for lineup in running for name in lineup)
        seated = {name: None for name in seated | present if name in present}
        assert len(seated.keys() - {"bot"}) <= ACTIVE
        met |= seated.keys()
    assert met == {"bot", *DECK}


def test_rivals_fill_any_seats_or_one_whole_side():
    mixed, full = (
        {lineups.draw([]) for _ in range(500)}
        for lineups in (
            lineups("2v2", opponents={"n": 1}, past_share=0, full_teams=full_teams)
            for full_teams in (False, True)
        )
    )
    assert len(mixed) == 14  # all but the two without one of them
    assert full == {("bot", "bot", "n", "n"), ("n", "n", "bot", "bot")}


def test_fair_mixed_lineups_prefer_even_teams():
    def split_evenly(kind):
        table = lineups("2v2", None, {"n": 1}, {"n": 1600}, past_share=0, matchmaking=kind)
        drawn = [lineup for _ in range(900) if (lineup := table.draw([])).count("n") == 2]
        return np.mean([lineup[:2].count("n") == 1 for lineup in drawn])

    assert split_evenly("fair") > 0.95 > 0.75 > split_evenly("uniform")


def test_learners_keep_to_their_sides_and_an_exploiter_to_its_target():
    roles = {"b": Role(side="blue"), "o": Role(side="orange"), "x": Role(exploits="b")}
    table = lineups(roles=roles, past_share=0.5)
    drawn = {tuple(name[:4] for name in table.draw([])) for _ in range(500)}
    assert drawn == {("b", "o"), ("b", "bot-"), ("bot-", "o"), ("b", "x")}


def cache_of(folder, count):
    pool, game = Pool(folder), open_game(DEFAULT_GAME)
    for number in range(count):
        pool.add_named(f"{number}", f"m{number}", Bundle({"bot": "idle"}, {}), "bot")
    loads = []

    def locate(member):
        loads.append(member.name)
        return folder / f"{member.name}.safetensors"

    opponents = OpponentCache(
        game,
        locate,
        WorkerConfig(Config(), 2, folder, remote=True).check_import,
        np.random.default_rng(0),
    )
    opponents.plan = MatchmakingPlan(
        pool.members, fixtures=[Fixture("1v1", Entry("m0"), Entry("m1"))]
    )
    return game, opponents, loads


def test_a_workers_cache_of_members_is_bounded(tmp_path):
    _, opponents, loads = cache_of(tmp_path, CACHED + 1)
    for number in [*range(CACHED + 1), CACHED, 0]:
        opponents.player(f"m{number}")
    assert loads == [f"m{number}" for number in [*range(CACHED + 1), 0]]


def test_a_worker_imports_only_what_its_own_settings_name(tmp_path):
    _, opponents, _ = cache_of(tmp_path, 2)
    opponents.plan.members["x"] = PoolMember("x", None, False, spec="my_bots:x")
    with pytest.raises(UserError, match="this machine's settings lack"):
        opponents.player("x")


def test_evaluation_keeps_to_its_share_of_the_time(tmp_path):
    game, opponents, _ = cache_of(tmp_path, 2)
    spent, results = Counter(), []
    evaluation = Evaluation(game, opponents, spent.total, np.random.default_rng(0))
    for _ in range(40):
        spent["training"] += 1
        results += evaluation.play(0.2, lambda: spent.update(evaluating=0.01))
    assert spent["evaluating"] / spent.total() == approx(0.2, abs=0.005)
    # Like players draw, since each start is played from both sides.
    assert [(r.players, r.score[0] - r.score[1]) for r in results] == [(("m0", "m1"), 0)] * 4
