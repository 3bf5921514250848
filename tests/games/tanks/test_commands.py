"""Tanks through the commands that serve every game."""

import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scrim
from tests.games.tanks.arena import level
from tests.running import metrics, wait_for, wait_for_updates
from tests.servers import OwnServer

SMALL = {
    "ppo.iteration_steps": 256,
    "ppo.device": "cpu",
    "workers.count": 0,
    "workers.seats": 16,
    "league.evaluation_share": 0,
}
DIVIDED = level([(0, y) for y in range(-6, 6)])  # where nobody can win


def flags(settings):
    pairs = (SMALL | settings).items()
    return [word for key, value in pairs for word in ("--set", f"{key}={json.dumps(value)}")]


def train(out, config="tanks", steps=0, **game):
    settings = SMALL | {f"game.{key}": value for key, value in game.items()}
    scrim.train(config, out, steps=steps, settings=settings)
    return out


def test_two_scripted_players_meet_in_their_own_game(cli):
    result = json.loads(cli("match", "random", "Aimer", "--games", 40, "--json").out)
    assert result["wins"][1] >= 36
    assert sum(result["wins"]) + result["draws"] == 40
    assert "has no player aimer" in cli("match", "chaser", "aimer", code=2).err
    assert "one mode" in cli("match", "idle", "aimer", "--mode", "2v2", code=2).err


def test_two_aimers_kill_each_other_for_a_draw():
    assert scrim.match("aimer", "aimer")["draws"] == 20


def test_a_users_bot_plays_and_its_mistakes_are_named(cli):
    Path("my_bots.py").write_text(
        "import numpy as np\n"
        "def dodger(seen):\n"
        "    at = seen[:, 26:28] - seen[:, :2]\n"
        "    y, stick = seen[:, 1:2], seen[:, 3:4]\n"
        "    up = np.where((abs(y) > 3) | (stick == 0), -y, stick)\n"
        "    return np.hstack([0 * up, 9 * up, at / 20, 1 + 0 * up])\n"
        "def short(seen): return seen[:, :4]\n"
        "def wild(seen): return seen[:, :5] * np.nan\n"
    )
    assert scrim.match("my_bots:dodger", "aimer")["wins"][0] >= 15
    assert "shape (seats, 5)" in cli("match", "my_bots:short", "aimer", code=2).err
    assert "NaN" in cli("match", "my_bots:wild", "aimer", code=2).err


def test_a_misspelt_game_gets_a_suggestion(cli, run):
    assert (
        "Did you mean tanks?" in cli("train", "--out", run, "--set", "game.name=tank", code=2).err
    )


@pytest.mark.parametrize("preset", ["tanks", "tanks-pixels"])
def test_a_preset_trains_resumes_and_logs_its_elo(cli, run, preset):
    Path("mine.toml").write_text(cli("init", preset).out)
    for steps in (512, 1024):
        cli(
            "train",
            "mine.toml",
            "--out",
            run,
            "--steps",
            steps,
            *flags({"league.win_loss": [2, 1]}),
        )
    assert metrics(run)[-1]["steps"] >= 1024
    assert all(line["elo/1v1"] > 0 and line["actor_update_size"] > 0 for line in metrics(run))
    seen = np.zeros((7, 36, 60, 3), np.uint8) if "pixels" in preset else np.zeros((7, 52))
    assert scrim.load_policy(run).act(seen).shape == (7, 5)


def test_a_vector_player_and_two_resolutions_share_a_tournament(cli):
    players = [
        train("a"),
        train("b", "tanks-pixels"),
        train("c", "tanks-pixels", pixels_per_tile=1),
    ]
    arguments = ["--games", 4, "--temperature", 1, "--json"]
    result = json.loads(cli("tournament", *players, "aimer", *arguments).out)
    wins, draws = np.array(result["wins"]), np.array(result["draws"])
    assert (wins + wins.T + draws == 4 - 4 * np.eye(4)).all()
    assert wins[3].sum() >= 9


def test_a_vector_learner_and_an_image_learner_train_in_the_same_matches(run):
    eyes = {"game": {"observation": "image"}, "policy": {"network": "conv"}}
    tables = {"game": {"name": "tanks"}, "learners": {"eyes": eyes, "radar": {}}}
    scrim.train(tables, run, steps=1024, settings=SMALL)
    assert all(metrics(run / "learners" / name) for name in ("eyes", "radar"))


def test_a_vector_player_teaches_an_image_player(cli, run):
    student = ["--config", "tanks-pixels", "--out", run, "--steps", 512, *flags({})]
    cli("distill", train("teacher"), *student)
    assert scrim.load_policy(run).game.observation == "image"
    assert metrics(run)[-1]["steps"] >= 512


def test_a_policy_carries_its_level_with_it(run):
    Path("mine.json").write_text(DIVIDED)
    train(run, level="mine.json")
    train(run, steps=256, level="mine.json")
    shutil.move(run / "policy.safetensors", "copy.safetensors")
    Path("mine.json").unlink()
    assert scrim.match("aimer", "copy.safetensors", games=2)["draws"] == 2


def test_a_bad_level_stops_a_run_before_it_writes(cli, run):
    Path("mine.json").write_text(level(xs=range(-5, 5)))
    refusal = cli("train", "tanks", "--out", run, "--set", "game.level=mine.json", code=2).err
    assert "no room to spawn" in refusal
    assert not run.exists()


def test_a_volunteer_gets_the_level_by_hash_and_sends_states_for_images(launch, run, tmp_path):
    home, away = tmp_path / "home", tmp_path / "away"
    for folder in (home, away):
        folder.mkdir()
    (home / "mine.json").write_text(level([(0, y) for y in range(-4, 4)], ys=range(-4, 4)))
    settings = {"game.level": "mine.json", "game.pixels_per_tile": 1, "league.past_share": 0.5}
    with contextlib.closing(OwnServer(tmp_path)) as server:
        launch(
            "train", "tanks-pixels", "--out", run, "--redis", server.url, *flags(settings), cwd=home
        )
        launch("worker", server.url, "--workers", 1, "--name", "ann", "--send", "states", cwd=away)
        wait_for_updates(run)
        assert wait_for(lambda: json.loads((run / "status.json").read_text())["contributors"])[
            "ann"
        ]
