"""A run that goes wrong says so."""

from pathlib import Path

import numpy as np
import pytest

from scrim import ScrimError, UserError
from tests.running import UPDATE, checkpoints, train


@pytest.mark.parametrize("rate", [3e4, 3])
def test_a_collapse_is_reported_with_the_command_that_goes_back(run, capsys, rate):
    train(run, 3)
    assert "collapsed" not in capsys.readouterr().out
    train(run, 20, {"ppo.actor_lr": rate})
    said = capsys.readouterr().out
    assert "seems to have collapsed" in said
    steps = int(said.split(f"scrim rollback {run} --to ")[1].split()[0])
    assert 3 * UPDATE <= steps < 10 * UPDATE
    assert any(path.stem.endswith(f"-{3 * UPDATE}-milestone") for path in checkpoints(run))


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
    Path("mine.py").write_text("def huge(state): return state.touched + 1e30")
    with pytest.raises(ScrimError, match="largest reward, mine:huge"), np.errstate(all="ignore"):
        train(run, 20, {"game.rewards.mine:huge": 1, "ppo.scale_rewards": False})
