"""What a release stored opens whole in every later one. These samples never change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import scrim
from scrim.games.registry import open_game
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.rocket import State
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


FORMER = {"policy.actor": [128] * 3, "policy.critic": [128] * 3, "game.observation.mirror": False}
FORMER["game.observation.extended"] = False
BRIEF = ["--workers", 0, "--set", "ppo.iteration_steps=64", "--set", "league.evaluation_share=0"]


def test_the_command_that_began_a_run_of_an_earlier_starter_resumes_and_branches_it(cli, run):
    scrim.train("starter", run, steps=0, settings=FORMER)
    for arguments in (["--out", run], ["--out", "branch", "--from", run / "policy.safetensors"]):
        said = cli("train", "starter", *arguments, "--steps", 1, *BRIEF).out
        grown = "policy.actor: [128, 128, 128] -> ["
        assert (grown if "--from" in arguments else "policy.actor stays [128, 128, 128]") in said
        assert scrim.load_policy(arguments[1]).actor.trunk.symmetry is None
    refusal = cli("train", "--out", run, "--set", "game.observation.mirror=true", code=2).err
    assert "game.observation.mirror is true, but it was trained with false" in refusal


def test_and_so_for_a_population(cli, run):
    begin = ["population", "starter", "--out", run, "--rounds", 0, "--set", "population.size=2"]
    cli(*begin, *(word for k, v in FORMER.items() for word in ("--set", f"{k}={json.dumps(v)}")))
    assert "game.observation.mirror stays false" in cli(*begin).out


def test_a_policy_plays_with_its_copy_of_the_users_code(monkeypatch):
    (version,) = (HERE / "code-1" / "code").iterdir()
    monkeypatch.setenv("SCRIM_TRUST", version.name)
    game = open_game(scrim.load_policy(HERE / "code-1").game)
    assert game.observe(game.full_games("1v1", 1, 0)).tolist() == [[7], [7]]


@pytest.mark.parametrize(
    ("preset", "widths", "extras"),
    [
        ("starter", [256, 128, 128], []),
        ("starter", [256, 192, 128], []),
        ("strong", [512, 512, 256], ["timers"]),
        ("league", [256, 256, 256], []),
    ],
)
def test_the_command_that_began_a_run_of_a_released_preset_resumes_it(
    cli, run, preset, widths, extras
):
    released = {"game.observation.extended": False, "game.observation_extras": extras}
    released |= {"policy.actor": widths, "policy.critic": widths, "policy.layer_norm": False}
    released["game.action_masks"] = False
    if preset == "league":
        released |= {"game.observation.mirror": False, "ppo.optimiser": "adam"}
    scrim.train(preset, run, steps=0, settings=released)
    said = cli("train", preset, "--out", run, "--steps", 1, *BRIEF).out
    assert "game.observation.extended stays false" in said
    assert scrim.load_policy(run).steps > 0


def test_a_released_student_keeps_its_smaller_critic(cli, run):
    scrim.train("student", run, steps=0, settings={"policy.critic": [256, 256]})
    said = cli("train", "student", "--out", run, "--steps", 1, *BRIEF).out
    assert "policy.critic stays [256, 256]" in said
