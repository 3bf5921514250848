"""Elo, replacement, mutation and roles, on results that are made up."""

import numpy as np
import pytest
from pytest import approx

from scrim.algorithms.settings import PPOSettings
from scrim.population.config import check_population
from scrim.population.loop import share_out
from scrim.population.mutation import MUTABLE, mutated, scaled
from scrim.population.rounds import Member, Round
from scrim.population.selection import first_round, rate, replacements, rivals_of
from scrim.population.settings import PopulationSettings
from scrim.population.training import rollout_settings


def member(name, elo=1000, **others):
    return Member(**{"name": name, "family": name, "place": name, "elo": elo} | others)


def settings(**population):
    return check_population({"game": {"name": "tanks"}, "population": population}, "Settings")


def replaced(standings, wins, draws=0, number=2):
    wins = np.array(wins)
    pairs = replacements(standings, wins, draws + 0 * wins, number, PopulationSettings())
    return {loser.name: winner.name for loser, winner in pairs}


def test_one_game_moves_elo_by_the_tournaments_k():
    rng, none, one = np.random.default_rng(0), np.zeros((2, 2), int), np.array([[0, 1], [0, 0]])
    assert rate([1000, 1000], one, none, rng) == [1016, 984]
    assert rate([1400, 1000], none, one + one.T, rng) == approx([1386.9, 1013.1])


def test_elo_finds_the_true_gaps_whatever_the_order_of_the_games():
    true = np.linspace(800, 1200, 8)
    wins = np.rint(50 / (1 + 10 ** ((true - true[:, None]) / 400))).astype(int)
    np.fill_diagonal(wins, 0)
    found = [rate([1000] * 8, wins, 0 * wins, np.random.default_rng(seed)) for seed in range(10)]
    assert (np.array(found) - true).std() < 25  # in a shuffled order it is about 50


@pytest.mark.parametrize(
    ("lead", "won", "drawn", "expected"),
    [(150, 36, 0, True), (145, 50, 0, False), (400, 35, 0, False), (400, 21, 29, True)],
)
def test_replacement_takes_both_elo_and_head_to_head(lead, won, drawn, expected):
    wins = [[0, won], [50 - won - drawn, 0]]
    assert bool(replaced([member("a", 1000 + lead), member("b")], wins, drawn)) == expected


def test_the_young_are_spared():
    standings, wins = [member("a", 1400), member("b", born=4)], [[0, 50], [0, 0]]
    assert replaced(standings, wins, number=5) == {}
    assert replaced(standings, wins, number=6) == {"b": "a"}


def test_the_copy_is_of_the_best_winner_that_stays():
    standings = [member("a", 1600), member("b", 1300), member("c", 1000)]
    assert replaced(standings, [[0, 25, 50], [25, 0, 50], [0, 0, 0]]) == {"c": "a"}
    assert replaced(standings, [[0, 25, 25], [25, 0, 50], [25, 0, 0]]) == {"c": "b"}
    assert replaced(standings, [[0, 50, 25], [0, 0, 50], [25, 0, 0]]) == {"b": "a"}


def test_a_role_is_neither_copied_nor_replaced_nor_the_best():
    standings = [member("n", 1600, role="nemesis"), member("a"), member("s", 400, role="survivor")]
    assert replaced(standings, [[0, 50, 50], [0, 0, 50], [0, 0, 0]]) == {}
    assert Round(number=1, standings=standings).living[0].name == "a"


def test_a_role_trains_against_its_targets_place_or_else_the_best():
    roles = {"n": {"role": "nemesis", "target": "B"}, "s": {"role": "survivor"}}
    config = settings(size=2, members=roles)
    heir = member("a-2", family="a", place="b")
    living = [member("a"), heir, member("n", role="nemesis"), member("s", role="survivor")]
    rivals = {m.name: [rival.name for rival in rivals_of(m, config, living)] for m in living}
    assert rivals == {"a": ["a-2", "n", "s"], "a-2": ["a", "n", "s"], "n": ["a-2"], "s": ["a"]}


def test_a_factor_scales_a_rate_a_schedule_and_a_horizon():
    ppo = {"actor_lr": [[0, 1e-3], [100, 2e-4]], "entropy": 0.01, "gamma": 0.99, "epochs": 3}
    assert scaled(ppo, dict.fromkeys(ppo, 2.0)) == {
        "actor_lr": [[0, 2e-3], [100, 4e-4]],
        "entropy": 0.02,
        "gamma": 0.995,
        "epochs": 6,
    }
    assert scaled({"half_life_seconds": 5.0}, {"gamma": 2.0}) == {"half_life_seconds": 10}


@pytest.mark.parametrize("factor", [1e-12, 1e12])
@pytest.mark.parametrize("discount", [{"gamma": 0.99}, {"half_life_seconds": 5}])
def test_no_run_of_mutations_leaves_the_valid_settings(factor, discount):
    ppo = PPOSettings(**discount).model_dump(mode="json", exclude_none=True)
    changes = scaled(ppo, dict.fromkeys(MUTABLE, factor))
    assert PPOSettings(**ppo | changes).actor_lr == approx(3e-4 * factor)


def test_mutation_is_as_likely_up_as_down_and_leaves_other_keys():
    rng = np.random.default_rng(0)
    draws = [mutated({"clip": 2.0, "entropy": 3.0}, ["clip"], 1.5, rng) for _ in range(500)]
    steps = np.log([draw["clip"] / 2 for draw in draws]) / np.log(1.5)
    assert (steps.min(), steps.mean(), steps.max()) == approx((-1, 0, 1), abs=0.08)
    assert {draw["entropy"] for draw in draws} == {3.0}


def test_the_founders_are_spread_but_for_the_first_and_those_with_a_table():
    config = settings(members={"b": {"ppo": {"actor_lr": 0.5}}})
    founders = first_round(config).newcomers
    rates = {m.name: config.of(m).ppo.actor_lr / config.ppo.actor_lr for m in founders}
    assert list(rates) == list("bacdefgh")
    assert (rates.pop("b") * config.ppo.actor_lr, rates.pop("a")) == (approx(0.5), 1)
    assert len(set(rates.values())) == 6
    assert all(0.499 < rate < 2.001 for rate in rates.values())
    assert len({config.of(m).seed for m in founders}) == 8


@pytest.mark.parametrize("iteration", [5000, 16_384, 70_000, 1_000_000])
def test_a_turn_is_the_same_length_whatever_the_iteration(iteration):
    config = settings(members={"own": {"ppo": {"iteration_steps": iteration}}})
    playing, sizes = rollout_settings(config.of(member("own")), 100_000)
    seats = sizes.seats
    segment, update = seats // 2 * playing.workers.segment_steps, playing.ppo.iteration_steps
    turn = round(100_000 / update) * -(-update // segment) * segment
    assert 100_000 <= turn < 101_000
    assert turn / (seats // 2) >= 350


@pytest.mark.parametrize(
    ("cores", "members", "expected"),
    [(1, 8, (0, 1)), (6, 8, (6, 1)), (16, 8, (16, 2)), (16, 2, (2, 8))],
)
def test_every_core_has_work(monkeypatch, cores, members, expected):
    monkeypatch.setattr("scrim.hardware.machine.cores", lambda: cores)
    monkeypatch.setattr("scrim.hardware.machine.memory", lambda: 64 << 30)
    assert share_out(settings(), members) == expected
