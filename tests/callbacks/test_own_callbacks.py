"""scrim.Callback"""

from pathlib import Path

import pytest

import scrim
from scrim.storage.changes import ChangeLog
from tests.callbacks.steering import Script, column
from tests.running import UPDATE, checkpoints, metrics, newest, train

HALVING = """
import scrim

class Halving(scrim.Callback):
    def on_update(self, update):
        update.log("mine/double_entropy", 2 * update.metrics["entropy"])
        if update.metrics["updates"] == 1:
            update.change({"ppo.actor_lr": update.setting("ppo.actor_lr") / 2})
        if update.metrics["updates"] == 2:
            update.stop()
"""


def test_one_from_the_settings_logs_changes_and_stops_and_a_resume_keeps_its_change(run, capsys):
    Path("mine.py").write_text(HALVING)
    settings = {"callbacks": ["mine:Halving"], "ppo.actor_lr": [[0, 0.006], [256, 0.002]]}
    assert train(run, 3, settings)["updates"] == 2
    assert "the callback Halving made a change" in capsys.readouterr().out
    train(run, 3, settings)
    lines = metrics(run)
    assert column(lines, "actor_lr") == [0.006, 0.002, 0.002]
    assert lines[-1]["mine/double_entropy"] == pytest.approx(2 * lines[-1]["entropy"])
    assert list((run / "code").glob("*/mine.py"))


def test_tuning_at_every_update_fills_neither_the_disk_nor_the_console(run, capsys):
    def tune(update):
        weight = update.setting("game.rewards.time") + 1
        update.change({"game.rewards.time": weight, "ppo.gamma": 1 / (1 + weight)})

    settings = {"checkpoints.every_seconds": 0, "checkpoints.keep": 1}
    train(run, 16, settings, callbacks=[Script(dict.fromkeys(range(99), tune))])
    lines = metrics(run)
    assert column(lines, "reward/time") == [None, *range(1, 16)]
    assert set(column(lines, "game/episode_steps")) == {None, 15}  # none was cut short
    assert len(ChangeLog(run / "changes.jsonl").changes) == 5
    assert capsys.readouterr().out.count("Changed game.rewards.time") == 5
    assert len(checkpoints(run)) < 16  # one for each change would be kept for good
    assert newest(run).metadata["config"]["game"]["rewards"]["time"] == 16
    assert "\ntime = 16.0\n" in (run / "config.toml").read_text("utf-8")


def test_it_steers_one_of_several_learners(run):
    seen = []

    def note(update):
        seen.append(update.learner)
        update.change({"learners.blue.game.rewards.time": 2, "learners.blue.ppo.actor_lr": 0.5e-3})

    train(run, 6, config="duel", callbacks=[Script({1: note})])
    blue, orange = (metrics(run / "learners" / name)[-1] for name in ("blue", "orange"))
    assert sorted(seen) == ["blue", "orange"]
    assert (blue["reward/time"], blue["actor_lr"]) == (2, 0.5e-3)
    assert "reward/time" not in orange


def test_it_changes_the_rewards_of_tanks(run):
    change = Script({1: lambda update: update.change({"game.time_reward": -0.5})})
    small = {"workers.count": 0, "workers.seats": 8, "ppo.iteration_steps": 64}
    scrim.train("tanks", run, steps=600, settings=small, callbacks=[change])
    assert column(metrics(run), "reward/time")[:2] == pytest.approx([-0.003, -0.5])


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda update: update.change({"seed": 4, "ppo.epochs": 2}), "seed cannot change"),
        (lambda update: update.change({"ppo.epochs": 0}), "ppo.epochs: should be greater"),
        (lambda update: update.setting("ppo.epoch"), "Did you mean ppo.epochs"),
        (lambda update: update.log("entropy", 1), "taken by another metric"),
        (lambda update: update.log("mine", "much"), "a name and a number"),
        (lambda update: 1 / 0, r"(?s)Script failed: ZeroDivisionError.*test_own_callbacks.py"),
    ],
)
def test_a_mistake_in_one_saves_the_run_and_names_the_cause(run, action, message):
    with pytest.raises(scrim.UserError, match=message):
        train(run, 2, callbacks=[Script({1: action})])
    saved = newest(run).metadata
    assert (saved["steps"], saved["config"]["ppo"]["epochs"]) == (UPDATE, 1)


def test_what_is_no_callback_is_refused_before_training(run):
    Path("mine.py").write_text("def each_update(update): pass")
    with pytest.raises(scrim.UserError, match=r"must be a subclass of scrim\.Callback"):
        train(run, 1, {"callbacks": ["mine:each_update"]})
    with pytest.raises(scrim.UserError, match="list of instances"):
        train(run, 1, callbacks=[Script])
    assert not run.exists()
