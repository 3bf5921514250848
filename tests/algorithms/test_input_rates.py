import numpy as np
import pytest
from pytest import approx

import scrim
from scrim import UserError
from tests.running import UPDATE, train

EXTRAS = {"game.observation_extras": ["timers", "refuelling", "scoreboard"]}


def first_layer(name, updates, settings):
    train(name, updates, EXTRAS | settings)
    return scrim.load_policy(name).actor.hidden.linears[0].weight.detach().numpy()


def test_the_weights_of_that_input_alone_move_so_many_times_as_far():
    one_step = {"ppo.batch_steps": 10 * UPDATE}
    before, plain = first_layer("new", 0, {}), first_layer("plain", 1, one_step)
    factors = {"ppo.input_lr_factors": {"refuelling": [[1e6, 5], [2e6, 1]]}}
    faster = first_layer("faster", 1, one_step | factors)
    due = np.ones(before.shape[1])
    due[-11:-3] = 5
    assert abs(plain - before)[:, -11:-3].max() > 1e-4
    assert faster - before == approx(due * (plain - before), abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ppo.input_lr_factors.refueling": 3}, "no input named 'refueling'.*refuelling"),
        ({"ppo.input_lr_factors.timers": -1}, "input_lr_factors.timers"),
        (
            {
                "ppo.input_lr_factors.timers": 3,
                "game.observation": "entities",
                "policy.network": "attention",
            },
            "needs policy.network = mlp",
        ),
    ],
)
def test_a_factor_that_cannot_be_obeyed_is_refused_before_the_run_begins(settings, message, run):
    with pytest.raises(UserError, match=message):
        first_layer(run, 1, settings)
    assert not run.exists()
