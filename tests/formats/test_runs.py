"""What a release stored opens whole in every later one. These samples never change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scrim
from scrim.config import loading
from scrim.config.validation import check
from scrim.games.registry import open_game
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.rocket import State
from scrim.runs.stored import stored_layers
from scrim.storage.bundle import Bundle
from tests.running import metrics, newest

HERE = Path(__file__).parent


@pytest.fixture
def old(run):
    return shutil.copytree(HERE / "run-1", run)


def test_a_policy_gives_what_it_gave(old):
    known = np.load(HERE / "run-1.npz")
    probabilities = scrim.load_policy(old).probabilities(known["observations"])
    np.testing.assert_allclose(probabilities, known["probabilities"], atol=1e-6)


def test_its_observation_still_means_the_same(old):
    known, policy = np.load(HERE / "run-1.npz"), scrim.load_policy(old)
    teams = teams_of("1v1")
    rows = StartSampler({str(HERE / "states-1.npz"): 1.0}, teams, np.random.default_rng(0)).sample(
        1, 0
    )
    seen = policy.game.observation.build(State(rows, teams))[0]
    np.testing.assert_allclose(seen, known["observations"], atol=1e-6)


@pytest.mark.parametrize("standings", [True, False])
def test_its_pool_has_the_ratings_that_it_had(cli, old, standings):
    if not standings:
        (old / "pool" / "standings.safetensors").unlink()
    rows = json.loads(cli("ratings", old, "--json").out)
    assert rows == json.loads((HERE / "run-1-ratings.json").read_text())


def test_a_run_resumes_with_nothing_changed_or_lost(cli, old):
    before, lines = newest(old), metrics(old)
    assert json.loads(cli("status", old, "--json").out)["steps"] == before.metadata["steps"]
    said = cli("train", "--out", old, "--steps", before.metadata["steps"] + 1).out
    assert "Changed" not in said
    assert metrics(old)[:-1] == lines
    assert newest(old).arrays["adam/actor/0/step"] == before.arrays["adam/actor/0/step"] + 1
    assert scrim.match(f"{old}@bot-0", f"{old}@chaser", games=1)["games"] == 1


@pytest.fixture
def branch(run):
    """It began with --from at 256 steps. One stage has begun, and a callback changed ppo.clip."""
    shutil.copy(HERE / "run-1-branch" / "mine.toml", ".")
    return shutil.copytree(HERE / "run-1-branch", run)


def settings_of(run):
    return check(newest(run).metadata["config"], "")


@pytest.mark.parametrize("named", [[], ["mine.toml"], ["mine.toml", "--set", "ppo.epochs=2"]])
def test_a_branch_with_a_stage_resumes_with_its_settings_and_schedules(cli, branch, named):
    before = settings_of(branch)
    said = cli("train", *named, "--out", branch, "--steps", 640).out
    assert "Changed" not in said
    assert settings_of(branch) == before
    line = metrics(branch)[-1]
    assert (line["steps"], line["stage"], line["actor_lr"], line["reward/time"]) == (
        640,
        1,
        0.002,
        0.5,
    )
    assert "the stage second began" in cli("train", *named, "--out", branch, "--steps", 768).out


def test_its_file_can_still_change_it_and_a_rollback_undo_its_stage(cli, branch):
    scrim.train("mine.toml", branch, steps=640)
    text = Path("mine.toml").read_text().replace("time = [[0, 1], [1024, 0]]", "")
    Path("mine.toml").write_text(text.replace("actor_lr = 0.002", "actor_lr = 0.003"))
    scrim.train("mine.toml", branch, steps=0)
    config = settings_of(branch)
    assert "time" not in config.game.rewards
    assert (config.ppo.actor_lr, config.ppo.clip, config.ppo.epochs) == (0.003, 0.1, 2)
    cli("rollback", branch, "--to", 384)
    scrim.train(out=branch, steps=0)
    assert (settings_of(branch).ppo.actor_lr, settings_of(branch).stages_ahead[0]) == (
        0.001,
        "first",
    )


@pytest.mark.parametrize("named", ["starter", "mine.toml"])
def test_a_run_keeps_the_preset_that_it_began_with_until_asked(cli, old, named):
    before = settings_of(old)
    Path("mine.toml").write_text('extends = "starter"')
    assert "Changed" not in cli("train", named, "--out", old, "--steps", 0).out
    cli("train", named, "--out", old, "--steps", 0, "--new-preset")
    after, starter = settings_of(old), check(loading.read("starter"), "")
    assert (after.ppo, after.game.rewards) == (starter.ppo, starter.game.rewards)
    assert (after.policy, after.game.observation) == (before.policy, before.game.observation)


def test_a_new_run_from_it_goes_on_with_its_schedules_and_gets_the_fast_path(branch):
    scrim.train(out="next", steps=0, start_from=branch)
    config = settings_of(Path("next"))
    assert config.game.rewards["time"] == [(0, 0.5), (512, 0)]
    assert (config.stages_ahead, config.stages["second"].when) == (["second"], "steps > 188")
    assert (config.ppo.actor_lr, config.ppo.clip) == (0.002, 0.1)
    assert (config.ppo.cuda_graphs, config.workers.inference) == (True, "auto")


def test_a_run_with_layers_resolves_as_it_did():
    saved = Bundle.load(HERE / "checkpoint-1-layers.safetensors", "checkpoint").metadata
    layers = stored_layers(saved, check)
    assert check(layers.resolve(), "") == check(saved["config"], "")
    labels = {key: layers.origin(("ppo", key)).label for key in ("actor_lr", "epochs", "clip")}
    assert list(labels.values()) == ["the stage first", "--set", "the callback C"]


@pytest.mark.parametrize("stored", [True, False])
def test_a_population_keeps_its_preset_too(cli, run, monkeypatch, stored):
    begin = ["population", "tanks", "--out", run, "--rounds", 0, "--set", "population.size=2"]
    cli(*begin)
    if not stored:  # as an earlier release left it
        (run / "layers.safetensors").unlink()
    (later := Path("tanks.toml")).write_text(
        loading.PRESETS["tanks"].read_text().replace("0.97", "0.9")
    )
    monkeypatch.setitem(loading.PRESETS, "tanks", later)
    assert "Changed" not in cli(*begin).out
    assert "Changed ppo.gamma: 0.97 -> 0.9" in cli(*begin, "--new-preset").out


def test_a_policy_plays_with_its_copy_of_the_users_code(monkeypatch):
    (version,) = (HERE / "code-1" / "code").iterdir()
    monkeypatch.setenv("SCRIM_TRUST", version.name)
    game = open_game(scrim.load_policy(HERE / "code-1").game)
    assert game.observe(game.full_games("1v1", 1, 0)).tolist() == [[7], [7]]
