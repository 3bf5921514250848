import numpy as np
import pytest
import trueskill
from pytest import approx

from scrim.league.elo import Episode, TrainingElo
from scrim.league.rating_table import FULL_SIGMA, Entry, RatingTable
from scrim.league.ratings import Ratings, Result
from scrim.storage.bundle import Bundle
from scrim.storage.pool import Pool
from tests.league.simulated import MOST_GAMES, games_needed

A, B, C, D = map(Entry, "abcd")


def table_of(*entries, **options):
    table = RatingTable(**options)
    for entry in entries:
        table.add(entry)
    return table


def test_the_update_is_trueskills():
    table, reference = table_of(A, B, C), trueskill.TrueSkill(mu=0, tau=0)
    b, c = reference.create_rating(), reference.create_rating()
    for score in [(3, 1), (2, 2), (0, 1), (1, 0)]:
        table.rate(B, C, score)
        (b,), (c,) = reference.rate([(b,), (c,)], ranks=[-goals for goals in score])
        assert [*table.mu[1:], *table.sigma[1:]] == approx([b.mu, c.mu, b.sigma, c.sigma], abs=0.01)


@pytest.mark.parametrize(
    ("k", "score", "gain"), [(16, (1, 0), 8), (32, (0, 4), -16), (32, (1, 1), 0)]
)
def test_elo(k, score, gain):
    table = table_of(A, B, C, k=k)
    table.rate(B, C, score)
    assert table.elo.tolist() == [1000, 1000 + gain, 1000 - gain]


def test_the_first_is_held_at_zero_and_sigma_has_a_floor():
    table = table_of(A, B)
    for game in range(400):
        table.rate(A, B, (game % 4 == 0, game % 4 != 0))
    assert (table.mu[0], table.sigma[1]) == (0, 1)
    assert table.mu[1] == approx(4, abs=1)  # the lead that wins three games in four


def test_a_member_starts_at_its_parents_rating_with_full_sigma():
    table = table_of(A, B)
    table.add(C, parent=B)
    table.rate(B, A, (1, 0))
    table.add(D, parent=C)
    assert table.mu[1] > 0
    assert table.mu[2:].tolist() == [table.mu[1]] * 2
    assert table.sigma[2:].tolist() == [FULL_SIGMA] * 2


def test_a_player_in_several_seats_gets_one_update():
    running = TrainingElo()
    for name in "abc":
        running.add(name)
    running.record(Episode("3v3", "aaabbb", (1, 0)), [0, 0, 0, 1, 1, 1])
    assert running.points.tolist() == approx([1008, 992, 1000])
    running.record(Episode("2v2", "cacb", (0, 1)), [0, 0, 1, 1])
    assert running["c"] == 1000  # it was on both sides


def test_ratings_follow_from_the_results_alone(tmp_path):
    rng, pool = np.random.default_rng(0), Pool(tmp_path)
    pool.add_copy("bot", Bundle({"steps": 0}, {}))
    live = Ratings(pool, None)
    for game in range(60):
        if game % 7 == 0:
            live.join(pool.add_copy("bot", Bundle({"steps": game}, {})))
        if game == 40:
            saved = live.bundle()
        players = tuple(rng.choice(list(pool.members), 2, replace=False).tolist())
        greedy, score = rng.random(2) < 0.5, rng.integers(3, size=2)
        live.record(Result(f"{game % 2 + 1}v1", players, tuple(greedy.tolist()), score.tolist()))
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"mode": "1v')  # a crash
    assert Ratings(Pool(tmp_path), None).rows() == live.rows()
    resumed = Ratings(Pool(tmp_path), saved)
    assert resumed.rows() == live.rows()
    resumed.record(Result("3v3", ("bot-1", "bot-1"), (True, False), (1, 0)))
    rows = [row for row in Ratings(Pool(tmp_path), saved).rows() if row["mode"] == "3v3"]
    assert [(row["greedy"], row["rating"] > 0) for row in rows if row["games"]] == [
        (False, False),
        (True, True),
    ]


def test_thirty_players_are_ranked_in_fewer_games_than_by_random_pairs():
    chosen, random = ([games_needed(seed, way) for seed in range(20)] for way in (False, True))
    assert max(chosen) < MOST_GAMES
    assert sum(chosen) < sum(random)


def test_replaying_results_gives_the_ratings_of_reading_them_one_by_one():
    """A read hands ratings down to those who have yet to play, and a replay reads only once."""
    rng, tables = np.random.default_rng(0), (RatingTable(), RatingTable())
    entries = [Entry(f"bot-{number}") for number in range(40)]
    for table in tables:
        for entry, parent in zip(entries, [None, *entries], strict=False):
            table.add(entry, parent)
    for _ in range(25):
        a, b = (entries[number] for number in rng.choice(40, 2, replace=False))
        for table in tables:
            table.rate(a, b, (1, 0))
        eager = tables[0].array()
    assert np.array_equal(eager, tables[1].array())
    unplayed = np.flatnonzero(tables[1].games[1:] == 0) + 1
    assert len(unplayed) and np.array_equal(tables[1].mu[unplayed], tables[1].mu[unplayed - 1])
