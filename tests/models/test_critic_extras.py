"""A critic that sees more than the actor."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx

import scrim
from scrim import UserError
from scrim.games.registry import game_settings, open_game
from scrim.games.rocket.observer import Observer
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from tests.running import newest, train

SECRET = "import numpy\ndef seven(state):\n    return numpy.full((*state.cars.boost.shape, 1), 7)"


@pytest.mark.parametrize(
    ("observation", "policy"),
    [
        ({"mirror": True}, {"normalise_observations": True}),
        ("default", {"trunk": [8], "shared": True}),
        ("entities", {"network": "attention", "shared": True}),
    ],
)
def test_they_move_the_value_and_never_the_actor(observation, policy):
    settings = {"observation": observation, "action_masks": True, "starts": {"random": 1}}
    game, plain = (
        open_game(game_settings(settings | {"critic_extras": extras}))
        for extras in (["opponent"], [])
    )
    spec = ModelSpec.of(PolicySettings(actor=[8], critic=[8], **policy), game)
    (actor, critic), matches = spec.networks(0), game.episodes("1v1", 4, 0, 0)
    seen = torch.from_numpy(game.observe(matches))
    other = seen.clone()
    other[:, -106:-90] += 1
    assert torch.equal(actor(seen), actor(other))
    assert torch.equal(actor(seen), actor(torch.from_numpy(plain.observe(matches))))
    assert (critic(seen) - critic(other)).abs().max() > 1e-3


def test_a_past_self_reuses_the_learners_observation(monkeypatch):
    learner, past = (
        open_game(game_settings({"action_masks": True, "critic_extras": extras}))
        for extras in (["opponent"], [])
    )
    matches = learner.episodes("1v1", 4, 0, 0)
    due = past.observe(matches)
    matches.changed()
    learner.observe(matches)
    monkeypatch.delattr(Observer, "build")
    assert np.array_equal(past.observe(matches), due)


def test_a_run_standardises_them_resumes_and_plays_without_their_code(run, tmp_path_factory):
    Path("secret.py").write_text(SECRET)
    settings = {"game.critic_extras": ["secret:seven"], "policy.normalise_observations": True}
    for updates in (1, 2):
        train(run, 2 * updates, settings | {"league.past_share": 0.5})
    saved = newest(run).arrays
    assert saved["critic/extras.normaliser.mean"] == approx([7])
    assert saved["inputs/count"] == newest(run).metadata["steps"]
    Path("secret.py").write_text(SECRET.replace("1), 7", "2), 17"))
    sys.modules.pop("secret", None)
    with pytest.raises(UserError, match="no longer fit"):
        train(run, 3, settings)
    Path("secret.py").unlink()
    alone = (run / "policy.safetensors").rename(tmp_path_factory.mktemp("far") / "policy")
    policy = scrim.load_policy(alone)
    space = open_game(policy.game).observation_space
    assert space.inputs.size == saved["actor/hidden.linears.0.weight"].shape[1]
    assert policy.probabilities(np.ones(space.size)).sum() == approx(1)


def test_an_extra_in_both_lists_is_refused(run):
    with pytest.raises(UserError, match=r"game\.critic_extras: pads is in observation_extras"):
        train(run, 1, {"game.critic_extras": ["pads"], "game.observation_extras": ["Pads"]})


def test_an_imported_critic_grows_into_them(cli, run, shared):
    folder = shared / "checkpoints" / "rlgym-ppo"
    more = ("--set", "game.critic_extras=opponent")
    cli("import", folder, "--config", "reference", "--out", run, *more)
    first = newest(run).arrays["critic/hidden.linears.0.weight"]
    assert first.shape[1] == 92 + 16
    assert first[:, :92].all() and not first[:, 92:].any()
