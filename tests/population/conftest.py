import json
import shutil
from pathlib import Path

import pytest

QUIZ = """
[game]
env = "quiz:Quiz"

[policy]
actor = []
critic = []

[ppo]
iteration_steps = 192
batch_steps = 48
actor_lr = 0.2
gamma = 0.1
device = "cpu"
threads = 1

[workers]
count = 0
seats = 64
segment_steps = 6

[population]
size = 3
round_steps = 384
games = 30
min_age = 1
temperature = 0
spread = 1

[population.members.dunce]
ppo.actor_lr = 1e-9
"""


@pytest.fixture
def quiz(tmp_path):
    """Settings for dunce, a and b, with the game's module beside them and not in this folder."""
    (folder := tmp_path / "mine").mkdir()
    shutil.copy(Path(__file__).with_name("quiz.py"), folder)
    (folder / "quiz.toml").write_text(QUIZ)
    return folder / "quiz.toml"


@pytest.fixture
def evolve(cli, quiz, run, monkeypatch):
    """Runs the command, without its slow picture. Gives its output, and its JSON as `report`."""
    monkeypatch.setattr("scrim.population.lineage.draw_lineage", lambda report, path: None)

    def call(rounds, *assignments, config=quiz, out=run, code=0):
        changes = [word for assignment in assignments for word in ("--set", assignment)]
        arguments = [config] * bool(config) + ["--out", out, "--rounds", rounds, *changes]
        result = cli("population", *arguments, "--json", code=code)
        result.report = None if code else json.loads(result.out)
        return result

    return call
