"""A run that goes wrong says so."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from scrim import ScrimError, UserError
from scrim.callbacks.collapse import CollapseCallback
from scrim.storage.changes import ChangeLog
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import LearnerFolder, RunFolder
from scrim.training.update import Update
from tests.callbacks.steering import column, steer
from tests.running import UPDATE, metrics, train


def follow_the_advice(cli, said, steps):
    assert "seems to have collapsed" in said
    back, on = (line.split()[1:] for line in said.splitlines()[-3:-1])
    cli(*back)
    assert "have collapsed" not in cli(*on, "--steps", steps).out


@pytest.mark.parametrize("rate", [3e4, 3])
def test_a_collapse_is_reported_with_the_commands_that_go_back(cli, run, capsys, rate):
    train(run, 3)
    assert "collapsed" not in capsys.readouterr().out
    train(run, 12, {"ppo.actor_lr": rate})
    follow_the_advice(cli, capsys.readouterr().out, 8 * UPDATE)
    assert [line["entropy"] > 3 for line in metrics(run)] == [True] * 8


def test_a_stage_that_collapsed_the_policy_waits_until_it_is_changed(cli, run, capsys):
    text = 'league.pool_every = 1\n[stages.wild]\nwhen = "updates > 1"\nppo.actor_lr = {}'.format
    steer(run, 8, text(3e4))
    follow_the_advice(cli, capsys.readouterr().out, 3 * UPDATE)
    copies = [path.stem for path in sorted(run.glob("pool/bot-*"))]
    assert copies == ["bot-0", "bot-1", "bot-2", "bot-9"]
    assert column(steer(run, 4, None), "stage") == [0] * 4
    assert "The stage wild was rolled back" in capsys.readouterr().out
    assert steer(run, 6, text(1e-4))[-1]["actor_lr"] == 1e-4


@pytest.mark.parametrize(("updates", "reported"), [(10, True), (2000, False)])
def test_only_a_sudden_fall_in_entropy_is_a_collapse(run, updates, reported):
    game, said = SimpleNamespace(actions=SimpleNamespace(floats=0)), []
    learner = SimpleNamespace(name="bot", steps=0, game=game, folder=LearnerFolder(run))
    learner.checkpoints = Checkpoints(run)
    trainer = SimpleNamespace(learners={"bot": learner}, steps=0)
    (callback := CollapseCallback(RunFolder(run), ChangeLog(run / "none"), said.append)).on_start(
        trainer
    )
    for entropy in [4.0] * 20 + np.geomspace(4, 0.01, updates).tolist():
        trainer.steps = learner.steps = learner.steps + 1
        line = {"entropy": entropy, "kl": 0.1, "skipped_batches": 0}
        callback.on_update(Update("", learner, line, trainer.steps, None))
    assert ["--to 21\n" in line for line in said] == [True] * reported


def test_an_outlying_reward_is_named(run, capsys):
    Path("mine.py").write_text(
        "class Spike:\n    calls = 0\n    def __call__(self, state):\n"
        "        self.calls += 1\n        return state.touched + 1e9 * (self.calls == 12)"
    )
    train(run, 3, {"game.rewards.mine:Spike": 1})
    assert capsys.readouterr().out.count("the reward mine:Spike reached 1e+09") == 1


def test_a_reward_that_cannot_be_learned_from_stops_the_run_by_name(run):
    with pytest.raises(UserError, match=r"game\.rewards\.goal: a weight of 1e\+39"):
        train(run, 1, {"game.rewards.goal": 1e39})
    assert not run.exists()
    Path("mine.py").write_text("def huge(state): return state.touched + 1e30")
    with pytest.raises(UserError, match="mine:huge overflowed"), np.errstate(over="ignore"):
        train(run, 1, {"game.rewards.mine:huge": 1e12})


def test_a_run_that_learns_nothing_stops(run):
    Path("mine.py").write_text("def huge(state): return state.touched + 1e30 * state.attack")
    with pytest.raises(ScrimError, match="largest reward, mine:huge"), np.errstate(all="ignore"):
        train(run, 20, {"game.rewards.mine:huge": 1, "ppo.scale_rewards": False})
