import json
import re
import shutil
from pathlib import Path

import pytest

import scrim
from scrim import UserError
from scrim.league import matchmaking
from scrim.storage.bundle import Bundle
from tests.running import UPDATE, checkpoints, contents, flags, metrics, newest, train, wait_for

POOL = {"league.pool_every": 2, "league.past_share": 0.5}


def rows(cli, run):
    return json.loads(cli("ratings", run, "--json").out)


def test_copies_join_the_pool_never_change_and_outlast_a_resume(run, cli):
    train(run, 6, POOL | {"game.endings.time_limit_seconds": 0.5, "league.opponents.chaser": 0.2})
    before = {path: data for path, data in contents(run / "pool").items() if "bot-" in path.name}
    assert len(before) == 1 + len(metrics(run)) // 2
    assert scrim.load_policy(f"{run}@bot-1").steps == metrics(run)[1]["steps"]
    assert {"versus/pool", "versus/chaser"} <= {name for line in metrics(run) for name in line}
    scrim.train(out=run, steps=16 * UPDATE)
    assert before.items() < contents(run / "pool").items()
    assert {"bot-0", "bot-4", "chaser"} <= {row["player"] for row in rows(cli, run)}


def test_the_running_elo_outlasts_a_resume(run):
    train(run, 2, POOL)
    standings = Bundle.load(path := run / "pool" / "standings.safetensors", "standings")
    standings.arrays["form/1v1"] += 500
    standings.save(path, "standings")
    train(run, 5, POOL)
    assert metrics(run)[-1]["elo/1v1"] > 1450


@pytest.mark.parametrize(("last", "rated"), [(0, False), (0.9, True)])
def test_a_schedule_of_zeros_plans_no_rated_games(run, monkeypatch, last, rated):
    planned, pick = [], matchmaking.pick_pair
    monkeypatch.setattr(matchmaking, "pick_pair", lambda *given: planned.append(1) or pick(*given))
    train(run, 3, POOL | {"league.evaluation_share": [[1e6, 0], [2e6, last]]})
    assert bool(planned) == rated


def test_workers_rate_the_pool_beside_a_yardstick(run, cli, launch, shared):
    settings = {"league.evaluation_share": 0.9, "league.pool_every": 10**6, "workers.count": 1}
    settings["league.yardsticks"] = [f"necto:{shared}/opponents/necto.safetensors"]
    learner = launch("train", "--out", run, *flags(settings))
    results = run / "pool" / "results.jsonl"
    wait_for(lambda: results.exists() and results.read_text().count("necto") >= 4)
    learner.terminate()
    assert learner.wait(60) == 0
    rated = {(row["player"], row["greedy"]): row for row in rows(cli, run)}
    assert rated.keys() == {("bot-0", False), ("bot-0", True), ("necto", False)}
    assert rated["necto", False]["rating"] > rated["bot-0", False]["rating"] == 0
    assert "versus/necto" not in (run / "metrics.jsonl").read_text()
    assert cli("ratings", run, "--plot", "r.png").out.splitlines()[1].split()[:2] == [
        "1v1",
        "necto",
    ]
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    (run / "pool" / "standings.safetensors").write_bytes(b"damaged")
    assert rows(cli, run) == list(rated.values())


def test_a_deleted_copy_is_no_longer_drawn(run):
    train(run, 4, POOL)
    (run / "pool" / "bot-1.safetensors").unlink()
    assert train(run, 12, POOL)["steps"] >= 12 * UPDATE


def test_nexto_as_opponent_and_team_mate_at_another_tick_skip(run, shared):
    nexto = {f"nexto:{shared}/opponents/nexto.safetensors": 1}
    train(run, 6, {"league.opponents": nexto, "game.modes": {"2v2": 1}, "game.tick_skip": 3})
    assert any("versus/nexto" in line for line in metrics(run))
    assert (run / "pool" / "nexto.safetensors").exists()


def test_opponents_beside_the_settings_file_are_found_and_kept(tmp_path, run, cli, launch):
    folder = tmp_path / "project"
    train(folder / "Old", 1)
    (folder / "my_bots.py").write_text("def still(state):\n    return state.cars.controls * 0\n")
    text = 'extends = "starter"\n[league.opponents]\n"my_bots:still" = 0.4\nOld = 0.4\n'
    (folder / "mine.toml").write_text(text)
    cli("train", folder / "mine.toml", "--out", run, "--steps", 100, *flags())
    shutil.rmtree(folder / "Old")
    resumed = launch("train", "--out", run, "--steps", 2000, "--workers", 1)
    assert resumed.wait(120) == 0
    assert {"versus/still", "versus/old"} <= {name for line in metrics(run)[2:] for name in line}
    assert "Name it as my_bots:still" in cli("match", f"{run}@still", "idle", code=2).err


def test_a_checkpoint_does_not_choose_what_is_imported(run, cli):
    Path("my_bots.py").write_text("def still(state):\n    return state.cars.controls * 0\n")
    train(run, 1, {"league.opponents": {"my_bots:still": 0.5}})
    branched = cli("train", "--from", checkpoints(run)[-1], "--out", "branch", "--steps", 0)
    assert "Left out the player my_bots:still" in branched.out
    assert "my_bots" not in Path("branch/config.toml").read_text()


UNLIKE = {
    "learners.orange.game": {"tick_skip": 12, "observation": "relative", "rewards": {"goal": 1}},
    "learners.orange.policy.actor": [8, 8],
    "learners.orange.ppo.actor_lr": 0.01,
}


def test_each_learner_has_its_own_network_settings_metrics_and_checkpoints(run, cli):
    train(run, 6, UNLIKE, "duel")
    status = scrim.train(out=run, steps=12 * UPDATE)
    blue, orange = (run / "learners" / name for name in ("blue", "orange"))
    assert status["steps"] == newest(blue).metadata["steps"] + newest(orange).metadata["steps"]
    assert (metrics(blue)[-1]["actor_lr"], metrics(orange)[-1]["actor_lr"]) == (3e-4, 0.01)
    assert "reward/goal" in metrics(orange)[-1].keys() - metrics(blue)[-1].keys()
    assert [
        scrim.load_policy(f"{run}@{n}").actor.model_spec.observation_space.size
        for n in ("blue", "orange")
    ] == [
        92,
        79,
    ]
    assert "several learners" in cli("match", run, "idle", code=2).err
    assert "Some are: blue, orange, blue-0" in cli("match", f"{run}@red", "idle", code=2).err
    branch = scrim.train(out="branch", steps=0, start_from=run)
    assert branch["age"] == status["steps"]


def test_an_exploiter_can_join_a_run(run):
    train(run, 2, config="duel")
    status = train(run, 16, {"learners.hunter.exploits": "Blue"}, "duel")
    steps = {name: own["steps"] for name, own in status["learners"].items()}
    assert steps["blue"] > steps["hunter"] > 0
    with pytest.raises(UserError, match="has the learners blue, hunter, orange"):
        train(run, 20, {"learners": {"blue": {}, "orange": {}}}, "duel")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("blue.ppo.epocs", 2, "no setting learners.blue.ppo.epocs. Did you mean"),
        ("blue.game.hitbox", "merc", "set this as game.hitbox"),
        ("orange.side", "blue", "none plays orange in 1v1"),
        ("third.exploits", "bleu", "Did you mean blue?"),
        ("con.side", "any", "a learner's name"),
    ],
)
def test_a_mistake_about_learners_is_named(run, key, value, message):
    with pytest.raises(UserError, match=re.escape(message)):
        train(run, 1, {f"learners.{key}": value}, "duel")
