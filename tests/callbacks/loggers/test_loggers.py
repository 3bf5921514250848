"""TensorBoard and W&B, with their real clients. W&B is offline in every test."""

import json
import struct
import sys
from pathlib import Path

import psutil
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from wandb.proto.wandb_internal_pb2 import Record

from scrim.callbacks.loggers import relay
from scrim.callbacks.loggers.wandb import run_id
from scrim.config.validation import check
from scrim.runs import launch as launching
from scrim.runs.request import Request
from scrim.training.progress import Limits
from tests.running import SMALL, UPDATE, alive, checkpoints, flags, metrics, train, wait_for

BOTH = {"metrics.tensorboard": True, "metrics.wandb": True}
LOG_BLOCK = 32_768


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_MODE", "offline")
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "home"))
    monkeypatch.setattr(relay, "CLOSE_SECONDS", 300)


def charted(folder, tag):
    """As TensorBoard shows it."""
    events = EventAccumulator(str(folder / "tensorboard")).Reload().Tensors(tag)
    return {event.step: event.tensor_proto.float_val[0] for event in events}


def logged(folder, name):
    return pytest.approx({line["steps"]: line[name] for line in metrics(folder)})


def records(path):
    """What `wandb sync` would upload. The file is in LevelDB's log format."""
    data, at, whole = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        size, kind = struct.unpack_from("<HB", data, at + 4)
        whole += data[at + 7 : at + 7 + size]
        if kind in (1, 4):  # a whole record, or its last part
            yield Record.FromString(whole)
            whole = b""
        at += 7 + size
        at += -at % LOG_BLOCK if -at % LOG_BLOCK < 7 else 0


def launches(folder):
    """Each one's W&B run, metric definitions and rows."""
    for path in sorted(folder.glob("wandb/offline-run-*/*.wandb")):
        found = list(records(path))
        rows = [
            {"/".join(i.nested_key) or i.key: json.loads(i.value_json) for i in r.history.item}
            for r in found
            if r.HasField("history")
        ]
        run = next(r.run for r in found if r.HasField("run"))
        yield run, {r.metric.glob_name: r.metric.step_metric for r in found}, rows


def test_every_logger_goes_on_after_a_return_to_an_older_checkpoint(run):
    train(run, 4, BOTH | {"checkpoints.every_seconds": 0})
    before = metrics(run)
    for path in checkpoints(run)[-3:]:
        path.unlink()
    train(run, 3, BOTH | {"seed": 1, "metrics.wandb_project": " Mine "})
    after = metrics(run)
    assert [line["steps"] for line in after] == [UPDATE, 2 * UPDATE, 3 * UPDATE]
    assert charted(run, "training/value_loss") == logged(run, "value_loss")
    assert charted(run, "reward/speed_toward_ball") == logged(run, "reward/speed_toward_ball")
    (first, _, early), (second, axes, late) = launches(run)
    assert first.run_id == second.run_id == run_id(run / "wandb.json")
    assert (first.project, second.project, axes["*"]) == ("scrim", "Mine", "steps")
    assert [(row["steps"], row["value_loss"]) for row in early + late] == [
        (line["steps"], line["value_loss"]) for line in before + after[1:]
    ]


def test_each_learner_has_its_own_charts(run):
    train(run, 4, BOTH, config="duel")
    ids = set()
    for name in ("blue", "orange"):
        folder = run / "learners" / name
        ((own, _, rows),) = launches(folder)
        ids.add(own.run_id)
        assert (own.display_name, own.run_group) == (f"run@{name}", "run")
        assert rows and {row["steps"]: row["kl"] for row in rows} == logged(folder, "kl")
        assert charted(folder, "training/kl") == logged(folder, "kl")
    assert len(ids) == 2


def test_a_logger_that_fails_is_named_and_training_goes_on(cli, run):
    run.mkdir()
    (run / "tensorboard").write_text("a file where its folder should be")
    (run / "wandb.json").write_text("{")
    out = cli("train", "--out", run, "--steps", 3 * UPDATE, *flags(BOTH)).out
    assert len(metrics(run)) == 3
    assert "TensorBoard has stopped" in out and "W&B has stopped" in out
    assert "wandb.json is damaged" in out


def test_a_logger_that_hangs_holds_up_neither_training_nor_its_end(run, monkeypatch, capsys):
    monkeypatch.setattr(relay, "CLOSE_SECONDS", 0.1)
    monkeypatch.setattr(relay, "BACKLOG", 2)
    loggers, start = [], relay.Relay.__init__

    def start_frozen(self, *arguments):
        start(self, *arguments)
        loggers.append(psutil.Process(self._process._process.pid))
        loggers[0].suspend()

    monkeypatch.setattr(relay.Relay, "__init__", start_frozen)
    request = Request("starter", run, list((SMALL | {"metrics.tensorboard": True}).items()))
    launching.train(request, Limits(5 * UPDATE))
    out = capsys.readouterr().out
    assert len(metrics(run)) == 5
    assert out.count("cannot keep up") == out.count("did not finish") == 1
    wait_for(lambda: not alive(loggers[0]))


@pytest.mark.parametrize("extra", ["tensorboard", "wandb"])
def test_a_missing_extra_is_refused_before_anything_is_written(cli, run, monkeypatch, extra):
    given = flags({f"metrics.{extra}": True})
    with monkeypatch.context() as patch:
        for name in (extra, f"{extra}.errors"):
            patch.setitem(sys.modules, name, None)
        assert f'".[{extra}]"' in cli("train", "--out", run, "--steps", 0, *given, code=2).err
    assert not run.exists()


def test_a_project_that_wandb_would_refuse_is_refused_at_once(cli):
    assert "wandb_project" in cli("train", "--set", "metrics.wandb_project=a/b", code=2).err


def test_volunteers_are_not_told_of_the_loggers():
    config = check({"metrics": {"wandb": True, "wandb_project": "private"}}, "Settings")
    assert "metrics" not in config.for_volunteers()


def test_a_stored_run_id_still_opens():
    assert run_id(Path(__file__).parents[2] / "formats" / "wandb-1.json") == "0123456789ab"
