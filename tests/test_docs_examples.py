"""The manual's Python examples run, each in the way that its page says."""

import ast
import re
import runpy
from functools import partial
from pathlib import Path

import pytest

import scrim
from tests.running import SMALL, UPDATE, metrics, train
from tests.test_docs import PAGES

# tests/export runs the first page's. The second has other trainers' code.
ELSEWHERE = ("export.md", "migrating-examples.md")
BLOCKS = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page, text in sorted(PAGES.items())
    if page.name not in ELSEWHERE
    for number, block in enumerate(re.findall(r"```python\n(.*?)```", text, re.S))
]


def as_reward(name):
    return {"game.rewards": {name: 1}}


# The settings that put each function or class to work.
USES = {
    "bounce": lambda name: {"game.drills": {"example:volley": 0.5}},
    "hit_in_the_air": lambda name: {},
    "floating": lambda name: {"game.starts": {name: 1}},
    "toward_the_bounce": as_reward,
    "high_ball": as_reward,
    "FirstTouch": as_reward,
    "full_throttle": lambda name: {"league.opponents": {name: 1}},
    "slightly_better": lambda name: {"league.matchmaking": name, "league.past_share": 0.5},
    "walls": lambda name: {"game.observation_extras": [name]},
    "noisy": lambda name: {"game.observation": name},
    "SteadyKL": lambda name: {"callbacks": [name]},
}


@pytest.mark.parametrize("block", BLOCKS)
def test_it_runs(block, run, cli, monkeypatch):
    Path("example.py").write_text(block, "utf-8")
    definitions = ast.FunctionDef | ast.ClassDef
    names = [node.name for node in ast.parse(block).body if isinstance(node, definitions)]
    if names == ["weaver"]:
        assert "goals" in cli("match", "example:weaver", "aimer", "--games", 1).out
    elif names:
        settings = {k: v for name in names for k, v in USES[name](f"example:{name}").items()}
        train(run, 1, settings)
        assert metrics(run)[0]["actor_update_size"] > 0
    else:
        if "match.npz" in block:
            cli("record", "chaser", "idle", "--out", "match.npz", "--seconds", 1)
        small, match = partial(scrim.train, steps=UPDATE), scrim.match
        monkeypatch.setattr(
            scrim, "train", lambda *a, **k: small(*a, **k | {"settings": SMALL | k["settings"]})
        )
        monkeypatch.setattr(scrim, "match", lambda a, b, games: match(a, b, points=2))
        assert runpy.run_path("example.py", run_name="__main__")
