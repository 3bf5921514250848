import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import scrim
from scrim.config.loading import PRESETS
from tests.running import flags, train


@pytest.mark.parametrize("preset", PRESETS)
def test_init_train_and_status(cli, preset):
    Path("mine.toml").write_text(cli("init", preset).out, encoding="utf-16")
    engine, small = "numpy" if "tanks" in preset else "native", flags(shorten="tanks" not in preset)
    said = cli("train", "mine.toml", "--steps", "3e2", *small).out
    assert ("native engine" in said) == (engine == "native")
    status = json.loads(cli("status", "runs/mine", "--json").out)
    assert status["steps"] >= 300
    assert (status["engine"], status["contributors"]) == (engine, {"local": status["steps"]})
    assert f"{status['steps']:,}" in cli("status", "runs/mine").out


def test_minutes_count_from_this_launch(cli, run):
    seconds = []
    for _ in range(2):
        cli("train", "--out", run, "--minutes", 0.01, *flags())
        seconds.append(json.loads(cli("status", run, "--json").out)["seconds"])
    assert seconds[1] - seconds[0] > 0.5


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train startr", "Did you mean starter?"),
        ("train --set ppo.entrpy=1", "Did you mean ppo.entropy?"),
        ("train --set ppo.epochs", "KEY=VALUE"),
        ("train --steps 1.5", "whole number"),
        ("train --minutes -1", "0 or more"),
        ("train --workers many", "workers.count"),
        ("train --reset-steps", "goes with --from"),
        ("train --from nowhere", "no run, policy file or player named nowhere"),
        ("train --set ppo.iteration_steps=1e8 --set ppo.reuse=100", "GB of experience"),
        ("train --set league.opponents.nexto=0.1", "Run: scrim fetch nexto"),
        ("train --set league.opponents.chaser=0.9 --set league.past_share=0.2", "over 1"),
        ("train --set league.yardsticks=chasr", "Did you mean chaser?"),
        ("init nothing", "Choose from"),
        ("status .", "not a run folder"),
        ("ratings .", "not a run folder"),
        ("match chaser idel", "Did you mean idle?"),
        ("match chaser idle --mode 1v0", "two sides"),
        ("match chaser idle --games 0", "number of games"),
        ("match chaser idle --engine rust", "Choose from"),
        ("match chaser necto", "Run: scrim fetch necto"),
        ("match chaser idle --points 7", "must be even"),
        ("match chaser idle --points 8 --games 2", "not for both"),
        ("match chaser idle --starts opne", "Did you mean open?"),
        ("match chaser idle --starts mine.npz", "There is no file mine.npz"),
        ("match aimer idle --points 8", "has no points"),
        ("tournament chaser idle --points 0", "must be even, from 2"),
        ("tournament chaser", "takes 2 to"),
        ("tournament chaser chaser", "named twice"),
        ("fetch nextoo", "Did you mean nexto?"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_writes_nothing(cli, command, message):
    result = cli(*command.split(), code=2)
    assert message in result.err
    assert (result.out, list(Path().iterdir())) == ("", [])


def test_match_alternates_sides_and_credits_the_right_player(cli, engine):
    result = json.loads(cli("match", "idle", "ace", "--games", 2, "--engine", engine, "--json").out)
    assert (result["wins"], result["draws"], result["engine"]) == ([0, 2], 0, engine)
    assert result["goals"][1] > 5 * result["goals"][0]
    assert result["interval"][0] == result["score"] == 0 < result["interval"][1]


def test_policies_that_differ_in_observation_and_tick_skip_meet(cli, tmp_path):
    train(tmp_path / "a", 1)
    train(tmp_path / "b", 1, {"game.observation": "default", "game.tick_skip": 12})
    assert "2 games of 1v1" in cli("match", "a", "b/policy.safetensors", "--games", 2).out
    assert "b cannot play 2v2" in cli("match", "a", "b", "--mode", "2v2", code=2).err


def test_a_tournament_ranks_its_players(cli):
    result = json.loads(cli("tournament", "idle", "chaser", "random", "--points", 40, "--json").out)
    wins, ratings = np.array(result["wins"]), [row["rating"] for row in result["ratings"]]
    assert (wins + wins.T + result["draws"] == 40 - 40 * np.eye(3)).all()
    assert (ratings[0], np.argmax(ratings)) == (0, 1)
    assert wins[1, 0] > wins[0, 1]
    table = cli("tournament", "idle", "chaser", "--points", 40).out.splitlines()
    assert table[2].split()[:3] == ["1", "chaser", "-"]


def test_a_policy_gives_probabilities(run):
    train(run)
    policy = scrim.load_policy(run)
    assert policy.probabilities(np.ones((5, 116 + 90))).sum(axis=1) == approx(np.ones(5))
    masked = policy.probabilities({"observation": [0] * 116, "action_mask": np.arange(90) < 2})
    assert (masked.shape, masked[:2].sum()) == ((90,), approx(1))
    with pytest.raises(scrim.UserError, match=r"206 numbers.*'action_mask': \(90,\)"):
        policy.probabilities(np.zeros(116))


def test_an_empty_file_as_a_failed_init_leaves_is_refused(cli):
    Path("mine.toml").write_text("")
    assert "mine.toml is empty" in cli("train", "mine.toml", code=2).err
