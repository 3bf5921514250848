"""The stored sample, and the picture."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from scrim.config import loading
from scrim.population.config import check_population
from scrim.population.lineage import MAX_ROWS, ancestors, choose_rows
from scrim.population.tournament import play_pairs
from scrim.storage.folders import PopulationFolder

SAMPLE = Path(__file__).parents[1] / "formats" / "population-1"


@pytest.fixture
def sample(run):
    """One whole round, and the pairs of the second."""
    return PopulationFolder(shutil.copytree(SAMPLE, run))


def test_a_stored_population_is_reported_and_drawn(cli, sample):
    report = json.loads(cli("population", "--out", sample.path, "--report", "--json").out)
    assert (report["round"], report["best"]) == (1, "a")
    assert report["wins"] == [[0, 0, 30], [0, 0, 29], [0, 0, 0]]
    assert report["lineage"][0]["elo_by_round"] == [[0, 1000], [1, 696.3]]
    assert Path(report["picture"]).read_bytes().startswith(b"\x89PNG")
    cli("population", "--out", sample.path, "--report", "--plot", "tree.svg")
    drawn = Path("tree.svg").read_text(encoding="utf-8")
    assert all(f"<!-- {text} -->" in drawn for text in ("dunce", "a-2", "1.0e-9", "0.161", "696"))


def test_stored_pairs_are_not_played_again(sample):
    class Idle:
        def run(self, jobs, advance):
            assert not jobs
            return ()

    config = check_population(loading.read(sample.config), "sample")
    steps = dict.fromkeys(("a", "a-2", "b"), 768)
    wins, draws = play_pairs(config, sample, 2, "all", steps, Idle(), lambda _: None)
    assert not wins.any() and (draws == 30 * (1 - np.eye(3))).all()


def test_a_newer_format_is_refused(cli, sample):
    sample.rounds.write_text(sample.rounds.read_text().replace('"format": 1', '"format": 2'))
    assert "Upgrade Scrim" in cli("population", "--out", sample.path, "--report", code=2).err


def test_the_report_needs_no_picture_unless_one_is_asked_for(cli, sample, monkeypatch):
    assert ".png, .svg" in cli("population", "--out", "new", "--plot", "tree.gif", code=2).err
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib.figure", None)
        result = cli("population", "--out", sample.path, "--report")
        assert "[plot]" in cli("population", "--out", "new", "--plot", "tree.png", code=2).err
    assert "The best is a" in result.out and "[plot]" in result.err
    assert not Path("new").exists()


def random_lineage(rounds):
    rng = np.random.default_rng(0)
    living = [{"name": name, "parent": None, "born": 0, "replaced": None} for name in "abcdefgh"]
    lineage = list(living)
    for number in range(1, rounds + 1):
        winner, loser = rng.choice(8, 2, replace=False)
        living[loser]["replaced"], parent = number, living[winner]["name"]
        living[loser] = {"name": str(number), "parent": parent, "born": number, "replaced": None}
        lineage.append(living[loser])
    return lineage


def test_no_branch_of_the_tree_crosses_a_members_line():
    lineage = random_lineage(60)
    rows = choose_rows(lineage)
    members = [member for member, _ in rows]
    assert len(members) == 68
    for row, (member, parent) in enumerate(rows):
        if parent:
            low, high = sorted((row, members.index(parent)))
            assert parent["name"] == member["parent"]
            assert all(other["born"] >= member["born"] for other in members[low + 1 : high])


def test_a_long_history_keeps_the_founders_and_the_living_in_the_picture():
    lineage = random_lineage(3000)
    rows = choose_rows(lineage)
    shown = [member for member, _ in rows]
    assert len(shown) == MAX_ROWS
    assert all(m in shown for m in lineage if m["replaced"] is None or not m["parent"])
    for member, parent in rows:
        assert bool(parent) == bool(member["parent"])
        assert not parent or parent["name"] in ancestors(lineage, [member["parent"]])
