import pytest
import torch

from scrim.runs.request import Request
from scrim.runs.restore import prepare
from tests.running import train
from tests.viewer.matches import play_until, set_up, versus


def test_a_critic_is_shown_its_extras(run):
    train(run, 2, {"game.critic_extras": ["opponent"]})
    (learner,) = prepare(Request(out=run), print)[1].values()
    live = set_up(versus("chaser", run)).live
    play_until(live, lambda frame: live.matches.age[0] == 80)
    value = learner.ppo.critic(torch.tensor(learner.game.observe(live.matches)))[1].item()
    live.tick()
    due = value * learner.ppo.reward_scale.unit
    assert live.frame()["insights"][1]["value"] == pytest.approx(due, rel=1e-3)
