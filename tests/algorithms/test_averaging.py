import numpy as np
import pytest
from pytest import approx

import scrim
from scrim.models.weights import weights_of
from tests.running import UPDATE, newest, train

PLAIN, AVERAGED = {"ppo.average_steps": 0}, {"ppo.average_steps": UPDATE // 2}
EVERY_UPDATE = {"checkpoints.milestone_steps": 1}


def flat(weights):
    return np.concatenate([weights[name].ravel() for name in sorted(weights)])


def saved(player):
    return flat(weights_of(scrim.load_policy(player).actor))


@pytest.mark.parametrize("network", [{}, {"policy.normalise_observations": True}])
def test_the_saved_policy_is_the_average_of_a_run_that_learns_as_before(tmp_path, network):
    plain, averaged = tmp_path / "plain", tmp_path / "averaged"
    network = network | {"ppo.lookahead": 0}
    train(plain, 8, network | PLAIN | EVERY_UPDATE)
    train(averaged, 8, network | AVERAGED)

    due = saved(f"{plain}@{UPDATE}")
    for before in range(1, 8):
        behind = min(0.5, before / 10)  # in updates
        due += (saved(f"{plain}@{(before + 1) * UPDATE}") - due) / (1 + behind)
    assert saved(averaged) == approx(due, abs=1e-5)
    assert saved(averaged) != approx(saved(plain), abs=1e-4)
    assert (flat(newest(averaged).under("newest_actor")) == saved(plain)).all()


def test_a_resumed_run_has_both_the_average_and_the_newest_actor(run):
    train(run, 6, AVERAGED)
    before = newest(run)
    train(run, 7, AVERAGED | {"ppo.actor_lr": 0})
    after = newest(run)
    average, actor = (flat(before.under(name)) for name in ("actor", "newest_actor"))
    assert (flat(after.under("newest_actor")) == actor).all()
    assert flat(after.under("actor")) == approx(average + (actor - average) / 1.5, abs=1e-6)


def test_turning_it_off_saves_the_newest_actor(run):
    train(run, 6, AVERAGED)
    actor = flat(newest(run).under("newest_actor"))
    train(run, 7, PLAIN | {"ppo.actor_lr": 0})
    assert (saved(run) == actor).all() and not newest(run).under("newest_actor")


def test_a_new_run_begins_with_the_bot_that_was_measured(run, tmp_path):
    train(run, 6, AVERAGED)
    train(tmp_path / "branch", 2, {"ppo.actor_lr": 0}, start_from=run)
    assert saved(tmp_path / "branch") == approx(saved(run), abs=1e-7)
