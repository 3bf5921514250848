"""`scrim report --since`"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from scrim.games.rocket.drills import DRILLS
from scrim.players.resolve import resolve_player
from scrim.report.changes import Figures, changes
from scrim.report.estimates import difference, proportion
from scrim.report.names import fingerprint
from tests.running import train

FEW = ("--points", 40)


def test_the_interval_of_a_difference_is_newcombes():
    change = difference(proportion(56, 70), proportion(48, 80))
    assert (change.value, change.low, change.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=2e-4)


def test_luck_alone_is_seldom_beyond_noise():
    hits = np.random.default_rng(0).binomial(96, 0.2, (2000, 2)).tolist()
    found = [difference(proportion(new, 96), proportion(old, 96)) for new, old in hits]
    assert 0.03 < np.mean([not change.low <= 0 <= change.high for change in found]) < 0.07


def test_an_earlier_bot_its_page_and_its_json_give_the_same_changes(cli):
    printed = cli("report", "idle", "--against", "random", *FEW, "--out", "old.html", "--json").out
    Path("old.json").write_text(printed, "utf-16")  # as PowerShell redirects
    arguments = ("report", "chaser", *FEW, "--since")
    result = json.loads(cli(*arguments, "idle", "--against", "random", "--json").out)
    found = {(own["group"], own["name"]): own for own in result["since"]["changes"]}
    assert [name for group, name in found if group == "drills"] == list(DRILLS)
    assert found["drills", "shots"]["now"] == result["drills"][0]["success"][0]
    assert found["drills", "recovery"]["verdict"] == "better"
    expected = {"kickoff_run": "more", "boost_used": "more", "jumps": None, "empty_tank": "worse"}
    assert {name: found["habits", name]["verdict"] for name in expected} == expected

    for file in ("old.json", "old.html"):
        from_file = changes(Figures.read(Path(file)), Figures.model_validate(result))
        assert [*map(asdict, from_file)] == result["since"]["changes"]
    lines = cli(*arguments, "old.html").out.splitlines()
    assert next(line for line in lines if "Time with an empty" in line).endswith("worse")

    Path("other.json").write_text(printed.replace('"fingerprint": "', '"fingerprint": "0'))
    Path("release.json").write_text(printed.replace('"scrim": "', '"scrim": "0.0.'))
    Path("cut.json").write_text(printed[:-9])
    for options, message in {
        "old.html --against idle": "was played against random. Name that player with --against",
        "old.html --mode 2v2": "is of 1v1, not 2v2",
        "release.json": "is from Scrim 0.0.",
        "other.json": "against another version of random",
        "cut.json": "is not a report",
        "gone.html": "Cannot read gone.html",
        "aimer": "is for Rocket League",
    }.items():
        assert message in cli(*arguments, *options.split(), code=2).err


def test_an_opponent_is_known_by_its_weights_and_not_its_name(run):
    train(run, 1)
    shutil.copy(run / "policy.safetensors", "copy.safetensors")
    before = fingerprint(resolve_player(str(run)))
    train(run, 2)
    assert fingerprint(resolve_player("copy.safetensors")) == before
    assert fingerprint(resolve_player(str(run))) != before
