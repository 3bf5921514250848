"""Drills in a run: their difficulty, and the critic's inputs for them."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import scrim
from scrim.metrics import MetricsAccumulator
from scrim.training import curriculum
from scrim.training.curriculum import Curriculum
from tests.running import metrics, newest, train

# Nothing that the car does matters: it succeeds below a difficulty of 0.3.
MINE = """
from scrim.rocket import Drill

def start(state, rng, difficulty):
    state.ball.position[:, 0] = 1000 + 1000 * difficulty

near = Drill(start=start, success=lambda state: abs(state.ball.position[:, 0]) < 1300, seconds=0.05)
"""
NEAR = {"game.drills": {"mine:near": 0.5}}


@pytest.fixture(autouse=True)
def mine(monkeypatch):
    Path("mine.py").write_text(MINE)
    monkeypatch.setattr(curriculum, "ATTEMPTS", 20)
    monkeypatch.setattr(curriculum, "GAIN", 0.3)


def of(run, name):
    return [line[name] for line in metrics(run) if name in line]


def test_a_rate_waits_for_enough_attempts_and_the_difficulty_stays_within_its_range():
    own, said = Curriculum({"a": 0.9}), []
    for successes, attempts in [(15, 15), (5, 10), (20, 20), (20, 20)]:
        (stats := MetricsAccumulator()).add("success/a", successes, attempts)
        said.append(own.update(stats, with_mean=False))
        assert not stats.sums
    assert said[:2] == [{}, {"success/a": 0.8, "difficulty/a": 0.9}]
    assert [line["difficulty/a"] for line in said[2:]] == approx([0.99, 1])


@pytest.mark.parametrize("path", [{}, {"workers.inference": "learner", "workers.count": 1}])
def test_the_difficulty_settles_where_half_succeed_and_is_saved(run, path):
    train(run, 25, NEAR | path)
    assert of(run, "success/mine:near")[0] == 1
    assert np.mean(of(run, "success/mine:near")[-10:]) == approx(0.5, abs=0.15)
    saved = newest(run).metadata["difficulties"]["mine:near"]
    assert saved == approx(0.3, abs=0.15)
    assert of(run, "game/success_rate") == of(run, "success/mine:near")
    before = len(of(run, "difficulty/mine:near"))
    train(run, 27, NEAR)
    assert of(run, "difficulty/mine:near")[before] == approx(saved)


def test_a_stage_waits_for_a_drill_and_can_bring_in_the_first_one(run):
    stages = {
        "practise": {"when": "steps > 100", "game": {"drills": {"mine:near": 0.5}}},
        "enough": {
            "when": "difficulty/mine:near > 0.1",
            "updates": 1,
            "game": {"drills": {"mine:near": 0}},
        },
    }
    train(run, 12, {"stages": stages})
    assert metrics(run)[-1]["stage"] == 2
    assert "drill_share/mine:near" not in metrics(run)[0] | metrics(run)[-1]
    updates = len(metrics(run))
    assert train(run, 15, {"stages": stages})["updates"] > updates


def test_a_stopped_run_takes_drills_up_and_drops_them_and_loses_nothing(run):
    train(run, 2)
    before = newest(run).under("critic")
    train(run, 2, NEAR | {"ppo.critic_lr": 0})
    train(run, 3, NEAR | {"ppo.critic_lr": 0})
    for name, weights in newest(run).under("critic").items():
        np.testing.assert_array_equal(weights[..., : before[name].shape[-1]], before[name])
    assert metrics(run)[-1]["drill_share/mine:near"] > 0
    train(run, 4, {"game.drills": {"mine:near": 0}})
    assert "drill_share/mine:near" not in metrics(run)[-1]
    assert scrim.match(f"{run}+search=4", "idle", points=2)["points"] == 2
