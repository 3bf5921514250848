import json
from pathlib import Path

import pytest

import scrim
from tests.running import flags, metrics

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_reward_is_short_and_is_logged(cli, run):
    assert len((EXAMPLES / "reward/my_rewards.py").read_text().splitlines()) < 10
    cli("train", EXAMPLES / "reward/dribbler.toml", "--out", run, "--steps", 1, *flags())
    assert "reward/my_rewards:dribble" in metrics(run)[0]


def test_the_network_trains_and_plays(cli, run):
    cli("train", EXAMPLES / "network/residual.toml", "--out", run, "--steps", 1, *flags())
    assert metrics(run)[0]["actor_update_size"] > 0
    assert scrim.load_policy(run).probabilities([1] * (116 + 90)).sum() == pytest.approx(1)


def test_the_new_game_is_learned(cli, run):
    cli("train", EXAMPLES / "new_game/race.toml", "--out", run, "--steps", 8e4, "--workers", 0)
    result = json.loads(cli("match", run, "random", "--games", 100, "--json").out)
    assert result["wins"][0] >= 90
