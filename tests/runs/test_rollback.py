"""A run can always go back, and every way out that can save does."""

import errno
import os
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import scrim
from scrim import ScrimError, UserError
from scrim.callbacks import console
from scrim.storage import files
from scrim.storage.bundle import Bundle
from scrim.storage.checkpoints import Checkpoints, steps_of
from scrim.training.learner import Learner
from tests.running import SMALL, UPDATE, checkpoints, contents, metrics, newest, train

EVERY_UPDATE = {"checkpoints.every_seconds": 0, "checkpoints.keep": 1}


@pytest.fixture
def at_update(monkeypatch):
    """Has something happen just before a learner's update of that number."""

    def arrange(number, event):
        real = Learner.update

        def update(self, *arguments):
            if self.ppo.updates + 1 == number:
                event()
            return real(self, *arguments)

        monkeypatch.setattr(Learner, "update", update)

    return arrange


@pytest.fixture
def held(monkeypatch):
    """The names of files that are refused, as Windows refuses those that another program holds."""
    names = set()
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0.05)
    for method, subject in (("replace", 1), ("open", 0)):

        def refusing(*arguments, real=getattr(Path, method), subject=subject, **options):  # noqa: B008
            if Path(arguments[subject]).name in names:
                raise PermissionError(errno.EACCES, "Sharing violation")
            return real(*arguments, **options)

        monkeypatch.setattr(Path, method, refusing)
    return names


def test_old_checkpoints_thin_out_gradually_and_one_before_a_change_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for steps in range(300):
        metadata = {"steps": steps, "config": {"lr": steps > 37}, "code": {"a.py": steps > 91}}
        Checkpoints(tmp_path).save(Bundle(metadata, {}), milestone=False, keep=3)
    kept = list(map(steps_of, Checkpoints(tmp_path).paths()))
    assert {37, 91, 297, 298, 299} < set(kept) and len(kept) < 16
    ages = [299 - steps for steps in kept]
    assert all(older <= 4 * newer + 4 for older, newer in pairwise(ages))


def test_one_command_goes_back_to_before_a_ruinous_change(cli, run):
    train(run, 3, EVERY_UPDATE)
    good, policy = newest(run), (run / "policy.safetensors").read_bytes()
    train(run, 12, EVERY_UPDATE | {"ppo.actor_lr": 30})
    collapsed = checkpoints(run)[-1].read_bytes()
    assert "ppo.actor_lr" in cli("rollback", run, "--list").out
    assert f"back at {3 * UPDATE} steps" in cli("rollback", run).out
    assert (run / "policy.safetensors").read_bytes() == policy
    assert collapsed in contents(run / "undone").values()
    assert all(np.array_equal(newest(run).arrays[key], own) for key, own in good.arrays.items())
    scrim.train(out=run, steps=5 * UPDATE)
    assert [line["updates"] for line in metrics(run)] == [1, 2, 3, 4, 5]
    assert metrics(run)[-1]["entropy"] > 3
    assert "--to STEPS" in cli("rollback", run, code=2).err
    assert "has only" in cli("rollback", run, "--to", "1e6", code=2).err


def test_several_learners_go_back_together(cli, run):
    for updates in (4, 8):
        status = train(run, updates, config="duel")
        if updates == 4:
            then = status["learners"]
    cli("rollback", run, "--to", status["steps"] - 1)
    assert scrim.train(out=run, steps=0)["learners"] == then


@pytest.mark.parametrize("failure", [KeyboardInterrupt, SystemExit, MemoryError, OSError(5, "I/O")])
def test_a_failure_of_any_kind_saves_first(run, at_update, failure):
    def fail():
        raise failure

    at_update(3, fail)
    with pytest.raises((KeyboardInterrupt, SystemExit, MemoryError, OSError, ScrimError)):
        train(run, 5)
    assert newest(run).metadata["updates"] == 2


def test_an_exit_in_a_reward_is_named_and_saves(run, at_update):
    Path("mine.py").write_text(
        "import os, sys\ndef quits(s): return sys.exit() if os.path.exists('now') else s.touched"
    )
    at_update(2, Path("now").touch)
    with pytest.raises(UserError, match="mine:quits failed: SystemExit"):
        train(run, 5, {"game.rewards.mine:quits": 1})
    assert newest(run).metadata["updates"] == 2


def test_a_failed_write_of_metrics_saves(run, at_update):
    def block():
        (run / "metrics.jsonl").unlink()
        (run / "metrics.jsonl").mkdir()

    at_update(2, block)
    with pytest.raises(ScrimError, match=r"metrics\.jsonl"):
        train(run, 5)
    assert newest(run).metadata["updates"] == 2


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_closed_pipe_does_not_stop_training(run, at_update, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(console, "PANEL_SECONDS", 0)
    reader, writer = os.pipe()
    monkeypatch.setattr(sys, "stdout", pipe := os.fdopen(writer, "w"))
    at_update(2, lambda: os.close(reader))
    assert train(run, 4)["updates"] == 4
    with pytest.raises(BrokenPipeError):
        pipe.close()


def test_files_that_another_program_holds_do_not_stop_training(run, at_update, held, capsys):
    at_update(2, lambda: held.update({"status.json", "policy.safetensors", "metrics.jsonl"}))
    at_update(4, lambda: held.intersection_update({"status.json"}))
    train(run, 4, EVERY_UPDATE)
    assert "another program has" in capsys.readouterr().out
    assert [line["updates"] for line in metrics(run)] == [1, 2, 3, 4]
    assert scrim.load_policy(run).steps == 4 * UPDATE


def test_a_checkpoint_that_another_program_holds_is_not_taken_for_damaged(run, held):
    train(run, 2, EVERY_UPDATE)
    before = contents(run)
    held.add(checkpoints(run)[-1].name)
    with pytest.raises(UserError, match="another program"):
        train(run, 3)
    held.clear()
    assert contents(run) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to rename it")
def test_a_run_that_is_renamed_stays_whole(run, at_update):
    at_update(3, lambda: run.exists() and run.rename("renamed"))
    with pytest.raises(ScrimError, match="was moved"):
        train(run, 9, EVERY_UPDATE | {"league.pool_every": 1})
    assert not run.exists()
    assert scrim.load_policy("renamed").steps == 2 * UPDATE
    scrim.train(out="renamed", steps=4 * UPDATE)
    assert [line["updates"] for line in metrics(Path("renamed"))] == [1, 2, 3, 4]


def test_a_run_resumes_after_an_export_into_it_was_killed(run):
    train(run, 1)
    (left := run / f".abc{files.UNFINISHED}" / "bot").mkdir(parents=True)
    assert train(run, 2)["updates"] == 2
    assert not left.parent.exists()


def test_with_no_out_other_settings_never_take_a_run_over():
    table = {"extends": "starter", "game": {"rewards": {"goal": 3}}}
    train(None, 1)
    before = contents(Path("runs"))
    Path("starter.toml").write_text('extends = "starter"\nseed = 4')
    for config in (table, "starter.toml"):
        with pytest.raises(UserError, match="other settings made"):
            train(None, 2, config=config)
    assert contents(Path("runs")) == before
    assert train(None, 2, {"ppo.epochs": 2})["updates"] == 2
    shutil.rmtree("runs")
    for updates in (1, 2):
        assert scrim.train(table, steps=updates * UPDATE, settings=SMALL)["updates"] == updates


POOL = {"league.pool_every": 1, "league.past_share": 0.6, "league.opponents.chaser": 0.2}


def test_a_members_file_is_never_overwritten(run):
    train(run, 3, POOL)
    before = {path: data for path, data in contents(run / "pool").items() if "bot-" in path.name}
    (listing := run / "pool/members.jsonl").write_bytes(listing.read_bytes()[:200])
    train(run, 6, POOL)
    assert before.items() < contents(run / "pool").items()
    assert scrim.load_policy(f"{run}@bot-2").steps < scrim.load_policy(f"{run}@bot-4").steps


@pytest.mark.parametrize("during", [True, False])
def test_deleted_copies_leave_the_draw_and_a_named_player_returns(run, at_update, during):
    def delete():
        for path in run.glob("pool/*.safetensors"):
            path.unlink()

    train(run, 3, POOL | {"game.endings.time_limit_seconds": 0.2})
    chaser = (run / "pool/chaser.safetensors").read_bytes()
    at_update(newest(run).metadata["updates"] + 1, delete) if during else delete()
    scrim.train(out=run, steps=9 * UPDATE)
    assert (run / "pool/chaser.safetensors").read_bytes() == chaser
    assert not (run / "pool/bot-1.safetensors").exists()
    assert {"versus/pool", "versus/chaser"} <= {key for line in metrics(run)[-4:] for key in line}
