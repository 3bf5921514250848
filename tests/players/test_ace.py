import pytest

import scrim
from scrim.players.loaded import SHIPPED
from tests.running import UPDATE, flags, metrics, train


def test_ace_is_small_and_far_stronger_than_chaser():
    assert SHIPPED["ace"].stat().st_size <= 5_000_000
    assert scrim.match("Ace", "chaser", starts="open", points=64)["share_interval"][0] > 0.6


def test_ace_is_an_opponent_and_a_teacher(run):
    train(run, 4, {"league.opponents": {"ace": 0.5}, "ppo.teachers": {"ace": 0.1}})
    assert any("versus/ace" in line for line in metrics(run))
    assert any("teacher_kl" in line for line in metrics(run))


def test_a_run_starts_from_ace(cli, run):
    ace, small = scrim.load_policy("ace"), flags()[4:]  # with its own networks
    cli("train", "--from", "ace", "--out", run, "--steps", UPDATE, *small)
    seen = [0.5] * ace.actor.model_spec.observation_space.size
    assert scrim.load_policy(run).probabilities(seen) == pytest.approx(
        ace.probabilities(seen), abs=0.1
    )


def test_a_run_from_ace_has_a_critic_that_predicts_its_games_at_once(cli, run):
    brief = ["--workers", 0, "--set", "workers.seats=64", "--set", "ppo.iteration_steps=16_384"]
    assert "is new" not in cli("train", "--from", "ace", "--out", run, "--steps", 6e4, *brief).out
    assert metrics(run)[-1]["explained_variance"] > 0.7  # a new critic's is about 0


def test_a_run_folder_of_that_name_is_still_the_users():
    train("ace", 1)
    assert scrim.load_policy("ace").steps == UPDATE
