"""What the dashboard's server makes of run folders."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

from scrim import UserError
from scrim.viewer.dashboard import metrics as reading
from scrim.viewer.dashboard.metrics import MOST_METRICS, MOST_POINTS, MetricsReader, MetricsTable
from scrim.viewer.dashboard.server import Dashboard
from tests.running import UPDATE, checkpoints, metrics, train

ALL = ("steps", -math.inf, math.inf)


def line(steps, **metrics):
    return {"steps": steps, "seconds": steps / 10, **metrics}


def text(*lines):
    return "".join(json.dumps({"format": 1} | own) + "\n" for own in lines)


def read(reader):
    while reader.read_on():
        pass
    return {name: own.tolist() for name, own in reader.table.points(*ALL).items()}


def test_points_are_the_means_of_their_updates_however_the_lines_arrived():
    values = np.random.default_rng(0).normal(size=3001)
    table = MetricsTable()
    for rows in np.array_split(np.arange(3001), 23):
        rare = [{"rare": 2.0} if row > 2000 and row % 50 == 0 else {} for row in rows]
        table.extend([line(r, loss=values[r], **own) for r, own in zip(rows, rare, strict=True)])
        points = table.points(*ALL)
        assert len(points["loss"]) <= MOST_POINTS
    expected = [values[start : start + 8].mean() for start in range(0, 3001, 8)]
    assert points["loss"] == pytest.approx(expected, abs=1e-6)
    assert points["rare"][np.isfinite(points["rare"])].tolist() == [2.0] * 20


def test_a_narrow_range_gives_single_updates():
    table = MetricsTable()
    table.extend([line(steps) for steps in range(5000)])
    assert table.points("steps", 1000, 1003)["steps"].tolist() == list(range(999, 1005))
    assert table.points("seconds", 50, 50.25)["steps"].tolist() == list(range(499, 504))


def test_a_long_run_takes_bounded_memory_and_still_zooms_to_single_updates(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 512)
    monkeypatch.setattr(reading, "READ_BYTES", 10_000)
    values = np.random.default_rng(0).normal(size=6001)
    (path := tmp_path / "metrics.jsonl").write_text(
        text(*(line(steps, loss=loss) for steps, loss in enumerate(values)))
    )
    whole = read(reader := MetricsReader(path))
    assert len(reader.table._sums) <= 512
    means = [values[start : start + 16].mean() for start in range(0, 6001, 16)]
    assert whole["loss"] == pytest.approx(means, abs=1e-6)
    assert reader.points("steps", 1000, 1200)["loss"] == pytest.approx(values[999:1202])
    assert reader.table.speed() == pytest.approx(10)


def test_a_flood_of_names_is_cut_short():
    table = MetricsTable()
    table.extend([line(1, **{f"n{n}": n for n in range(2 * MOST_METRICS)})])
    assert len(points := table.points(*ALL)) == MOST_METRICS and points["n7"] == [7]


def test_each_line_is_taken_once_and_only_when_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "READ_BYTES", 100)
    reader = MetricsReader(path := tmp_path / "metrics.jsonl")
    assert read(reader)["steps"] == []
    whole = text(*map(line, range(20)))
    path.write_text(whole[:-9])
    assert read(reader)["steps"] == list(range(19))
    table = reader.table
    path.write_text(whole)
    assert read(reader)["steps"] == list(range(20)) and reader.table is table


def test_damaged_lines_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "READ_BYTES", 100)
    damage = '{"steps": 2, "sec\n[1]\n\n' + "x" * 250 + "\n" + text(line(3, loss="high"), {})
    (path := tmp_path / "metrics.jsonl").write_text(text(line(1)) + damage + text(line(4)))
    assert read(MetricsReader(path))["steps"] == [1, 4]


def test_a_newer_format_is_refused(tmp_path):
    (path := tmp_path / "metrics.jsonl").write_text(text(line(1, format=99)))
    with pytest.raises(UserError, match="Upgrade"):
        read(MetricsReader(path))


def test_charts_follow_a_run_back_to_an_older_checkpoint(run):
    train(run, 3, {"checkpoints.every_seconds": 0})
    dashboard = Dashboard([run])
    before = json.loads(dashboard.answer({}))
    assert "lines" not in json.loads(dashboard.answer({"seen": before["version"]}))
    for path in checkpoints(run)[-2:]:
        path.unlink()
    train(run, 4, {"seed": 1})  # so the file is longer than it was
    after = json.loads(dashboard.answer({"seen": before["version"]}))
    losses = [own["value_loss"] for own in metrics(run)]
    assert after["lines"][0]["metrics"]["value_loss"] == pytest.approx(losses)
    assert after["runs"][0]["status"]["contributors"] == [["local", 4 * UPDATE]]


def test_a_folder_of_runs_gives_each_a_name_and_a_broken_one_spoils_no_other(tmp_path):
    train(first := tmp_path / "runs" / "a" / "one", 1)
    for other in ("b/one", "b/two"):
        shutil.copytree(first, tmp_path / "runs" / other)
    for path in checkpoints(first):
        path.write_bytes(b"damaged")
    dashboard = Dashboard([tmp_path / "runs", first])
    runs = json.loads(dashboard.answer({}))["runs"]
    assert [run["name"] for run in runs] == ["a/one", "b/one", "two"]
    assert "can be read" in runs[0]["problem"] and runs[1]["status"]["steps"] == UPDATE
    shutil.copytree(tmp_path / "runs/b/two", tmp_path / "runs/a/two")
    assert json.loads(dashboard.answer({}))["runs"][3]["name"] == "a/two"


def test_a_population_is_shown_as_its_members(cli):
    cli("population", "tanks", "--out", "herd", "--rounds", 0, "--set", "population.size=2")
    runs = json.loads(Dashboard([Path("herd")]).answer({}))["runs"]
    assert sorted((run["name"], run["status"]["member"]) for run in runs) == [
        ("a", True),
        ("b", True),
    ]


def test_what_is_no_run_is_refused(cli, tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        assert "is not a run folder" in cli("dashboard", path, "--no-browser", code=2).err


def test_a_run_that_counts_on_from_its_bots_steps_is_charted_from_its_own_start(run):
    shutil.copytree(Path(__file__).parents[2] / "formats" / "run-1-branch", run)
    (run / "checkpoints" / "00000000-256.safetensors").touch()
    (shown,) = json.loads(Dashboard([run]).answer({}))["lines"]
    assert shown["metrics"]["steps"] == [128, 256]
    assert [change["steps"] for change in shown["changes"]] == [128, 256]
