"""The user's own Python in a run."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scrim
import scrim.rocket
from scrim import UserError
from scrim.storage.bundle import Bundle
from scrim.usercode import finder, imports
from scrim.usercode.snapshot import Snapshot
from tests.running import SMALL, UPDATE, flags, metrics, train

PARTS = """\
import numpy as np

class Age:
    def __init__(self, Scale=1):
        self.scale, self.age = Scale, 0

    def reset(self, state, which):
        self.age = np.where(which, 0, self.age)

    def __call__(self, state):
        self.age += 1
        return np.tile(self.age[:, None], 2) * self.scale

def sight(state):
    return {"ball": state.to_ball / 2300, "boost": state.cars.boost}

def parked(state, rng, x=0):
    state.cars.position[..., 0], state.cars.position[..., 1] = x, -1000 * state.attack

def third_step(state):
    return state.tick >= 24

def east(state):
    return state.cars.position[..., 0]

def buttons():
    return np.eye(8)[:3]
"""
SETTINGS = """\
extends = "starter"
[game]
observation = "mine:sight"
actions = "mine:buttons"
own_statistics = ["mine:east"]
endings.ends = ["mine:third_step"]
starts = { near_ball = 0, random = 0, kickoff = 0, "mine:parked" = { weight = 1, x = 700 } }
rewards."mine:Age" = { weight = 0.5, Scale = 2 }
"""


def forget(module):
    """As in a new process."""
    sys.path[:] = [entry for entry in sys.path if not Path(entry, f"{module}.py").exists()]
    imports._loaded.clear()
    sys.modules.pop(module, None)
    finder.use_code(Snapshot())


def test_every_kind_of_part_is_found_beside_the_file_then_and_later(cli, run):
    Path("far").mkdir()
    Path("far/mine.py").write_text(PARTS, "utf-8-sig")
    Path("far/bot.toml").write_text(SETTINGS)
    cli("train", "far/bot.toml", "--out", run, "--steps", 1, *flags({"workers.segment_steps": 9}))
    (line,) = metrics(run)
    assert line["reward/mine:Age"] == 2  # 1, 2, 3 in each episode
    assert line["game/mine:east"] == pytest.approx(700, abs=20)
    forget("mine")
    assert scrim.load_policy(run).probabilities({"ball": [0, 0, 0], "boost": [1]}).shape == (3,)
    forget("mine")
    assert "Changed" not in cli("train", "--out", run, "--steps", 2 * UPDATE).out
    cli("train", "--from", run, "--out", "branch", "--steps", 0)
    forget("mine")
    assert "Resuming" in cli("train", "--out", "branch", "--steps", 0).out
    Path("far/mine.py").write_text(PARTS.replace("[:3]", "[:4] "))
    forget("mine")
    assert "no longer fit the network" in cli("train", "--out", run, code=2).err


@pytest.mark.parametrize(
    ("key", "body", "message"),
    [
        ("game.rewards", "return state.ball.position", "where (3, 2) was due"),
        ("game.rewards", "return state.cars.boost * float('nan')", "gave NaN"),
        ("game.rewards", "return state.cars.bost", "AttributeError"),
        ("game.rewards", "state.cars.boost[:] = 100", "read-only"),
        ("game.rewards", "pass", "gave nothing"),
        ("game.observation", "return state.ball.position", "(matches, cars, ...)"),
        ("game.observation", "return state.to_ball * float('nan')", "gave NaN"),
        ("game.starts", "state.ball.position = float('nan')", "gave NaN"),
        ("game.endings.cuts", "return 1 / 0", "ZeroDivisionError"),
        ("game.actions", "return [[0] * 7] * 2", "rows of 8"),
        ("policy.network", "return {}[3]", "KeyError"),
    ],
)
def test_a_faulty_part_is_reported_with_its_line_before_anything_is_written(
    run, key, body, message
):
    Path("mine.py").write_text(f"\n\ndef part(state=None, rng=None): {body}\n")
    value = {"mine:part": 1} if key.endswith(("rewards", "starts")) else "mine:part"
    with pytest.raises(UserError) as refusal:
        train(run, settings={key: value})
    assert all(words in str(refusal.value) for words in ("mine:part", "mine.py, line 3", message))
    assert not run.exists()


def test_check_prints_each_parts_range_and_cost(cli):
    Path("mine.py").write_text(PARTS)
    Path("bot.toml").write_text(SETTINGS)
    lines = cli("check", "bot.toml", "--seconds", 0).out.splitlines()
    low, _, high, cost = next(ln for ln in lines if "mine:Age" in ln).split()[2:]
    assert (low, high) == ("2", "6")
    assert float(cost) > 0
    assert not Path("runs").exists()


def test_a_function_passed_from_a_script_reaches_the_workers(run):
    settings = json.dumps(SMALL | {"workers.count": 1})
    Path("script.py").write_text(
        "import scrim\n"
        "def half(state): return state.cars.boost * 0 + 0.5\n"
        "if __name__ == '__main__':\n"
        "    tables = {'game': {'rewards': {half: 1}}}\n"
        f"    scrim.train(tables, 'run', steps=1, settings={settings})\n"
    )
    subprocess.run([sys.executable, "script.py"], check=True)
    assert metrics(run)[0]["reward/script:half"] == 0.5


def test_a_lambda_is_refused_with_the_reason(run):
    with pytest.raises(UserError, match="Workers find a part by its name"):
        train(run, settings={"game.rewards": {lambda state: 0: 1}})


@pytest.mark.parametrize("reference", ["pathlib:Path", "mine:Path", "scrim.storage.files:append"])
def test_a_strangers_policy_cannot_name_installed_code(cli, run, reference):
    Path("mine.py").write_text("from pathlib import Path")
    train(run, updates=0)
    policy = Bundle.load(run / "policy.safetensors", "policy")
    policy.metadata["game"]["observation"] = {"name": reference}
    policy.save(Path("gift.safetensors"), "policy")
    assert "SCRIM_TRUST" in cli("match", "gift.safetensors", "idle", code=2).err
    assert "SCRIM_TRUST" in cli("train", "--from", "gift.safetensors", code=2).err


def test_the_recovery_preset_trains(run):
    train(run, config="recovery")
    assert scrim.load_policy(run).actor.model_spec.actions.choices == (373,)
    assert {"reward/wall_dash", "reward/boost_spent"} <= metrics(run)[-1].keys()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("self.h = y + getattr(self, 'h', y).mean(); return self.h", "keeps state"),
        ("return y + torch.rand_like(y)", "draws random numbers"),
        ("return y - y.mean(0)", "mixes the rows"),
    ],
)
def test_a_network_that_is_no_function_of_one_observation_is_refused(run, body, reason):
    Path("nets.py").write_text(
        "import torch\nclass Net(torch.nn.Module):\n"
        "    def __init__(self, shapes): super().__init__()\n"
        f"    def forward(self, parts): y = parts['observation']; {body}\n"
    )
    with pytest.raises(UserError, match=reason):
        train(run, settings={"policy.network": "nets:Net"})
    assert not run.exists()


def test_vector_arithmetic_takes_any_last_axis():
    for size in (1, 2, 3, 4):
        vectors = np.arange(2.0 * size).reshape(2, size) + 1
        assert scrim.rocket.norm(vectors) == pytest.approx(np.linalg.norm(vectors, axis=-1))
        assert scrim.rocket.dot(scrim.rocket.unit(vectors), vectors) == pytest.approx(
            np.linalg.norm(vectors, axis=-1)
        )


def test_a_bot_sees_its_team_mates_or_is_refused(cli, run):
    train(run, 1)
    larger = ("--steps", 0, "--set", "game.modes={2v2=1}")
    cli("train", "--from", run, "--out", "branch", *larger)
    cli("distill", run, "--out", "student", *larger)
    assert {scrim.load_policy(n).game.observation.team_size for n in ("branch", "student")} == {2}
    assert "to see larger teams" in cli("train", "--out", run, *larger, code=2).err
