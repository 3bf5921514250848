import numpy as np
import pytest
import torch
from pytest import approx

from scrim.games.rocket.actions import MIRRORED
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.mirror import mirror_image
from scrim.games.rocket.observations.extras import EXTRAS
from scrim.games.rocket.settings import RocketSettings
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings


def mirrored_game(order="car", **settings):
    return RocketLeague(
        RocketSettings(
            observation={"mirror": True, "extended": True, "order": order},
            starts={"random": 1},
            **settings,
        )
    )


def both_sides(game, mode):
    state = game.episodes(mode, 20, 0, 0).state
    state.pads = np.random.default_rng(0).uniform(0, 10, state.pads.shape)
    state.cars.controls = np.random.default_rng(0).uniform(-1, 1, state.cars.controls.shape)
    return [game.observe_states(mode, own.data) for own in (state, mirror_image(state))]


@pytest.mark.parametrize(("mode", "order"), [("1v1", "car"), ("3v2", "car"), ("3v2", "ball")])
def test_the_reflection_gives_what_is_seen_in_the_mirror(mode, order):
    extras = [name for name in EXTRAS if name != "drill"]
    game = mirrored_game(order, modes={mode: 1}, observation_extras=extras)
    (seen, image), reflection = both_sides(game, mode), game.observation_space.mirror.inputs
    assert seen[:, reflection.order] * reflection.signs == approx(image, abs=1e-5)


@pytest.mark.parametrize("actions", ["table90", "multi_discrete", "keyboard", "continuous"])
def test_networks_play_and_value_a_mirror_image_alike(actions):
    game = mirrored_game(
        actions=actions, action_masks=actions != "continuous", critic_extras=["opponent"]
    )
    actor, critic = ModelSpec.of(PolicySettings(actor=[32], critic=[32]), game).networks(0)
    seen, image = map(torch.from_numpy, both_sides(game, "1v1"))
    with torch.no_grad():
        controls, mirrored = (
            game.meanings(game.actions.highest(actor(x).numpy())) for x in (seen, image)
        )
        assert critic(seen) == approx(critic(image), abs=1e-5)
    assert controls[:, 1].any()
    assert controls * MIRRORED == approx(mirrored, abs=1e-5)


def test_the_physics_agrees_about_which_controls_have_a_side(engine):
    game, rng = mirrored_game(engine=engine), np.random.default_rng(0)
    ours, theirs = (game.episodes("1v1", 30, 0, 0) for _ in range(2))
    theirs.load(np.ones(30, bool), mirror_image(ours.state).data)
    controls = rng.choice([0.0, 1.0], (60, 8))
    for matches, signs in ((ours, 1), (theirs, MIRRORED)):
        matches.control(np.arange(60), controls * signs)
        matches.step(16)
    gaps = abs(mirror_image(ours.state).cars.spin - theirs.state.cars.spin).max(axis=2)
    assert np.quantile(gaps, 0.9) < 0.05  # a collision need not go alike


def lopsided():
    return np.array([[1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0, 0]])


def test_a_lopsided_table_is_not_mirrored():
    assert mirrored_game(actions=f"{__name__}:lopsided").observation_space.mirror is None
    assert mirrored_game(actions="table373").observation_space.mirror
