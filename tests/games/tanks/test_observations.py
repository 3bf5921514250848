import numpy as np
import pytest

from scrim.errors import UserError
from tests.games.tanks.arena import duel, level, play, scramble, tanks


def lit(channel):
    return set(map(tuple, np.argwhere(channel).tolist()))


def test_the_vector_is_self_then_enemy():
    matches = duel((1, 2), (-3, -4))
    play(matches, (0.5, 0, 0, -1, 1), (0, 0, 1, 0, 0))
    first = [1.3, 2, 0.5, 0, 0, -1, 1, -1.75, 0, -15] + [-100] * 16
    second = [-3, -4, 0, 0, 1, 0] + [-100] * 20
    seen = tanks().observe(matches)
    assert seen.dtype == np.float32
    assert seen == pytest.approx(np.array([first + second, second + first]), abs=1e-5)


def test_a_chosen_action_is_not_seen_before_it_is_played():
    game, matches = tanks(), duel((1, 2), (-3, -4))
    before = game.observe(matches)
    game.control(matches, np.array([0]), np.ones((1, 5)))
    assert (game.observe(matches) == before).all()


def test_the_image_has_self_in_red_walls_in_green_and_the_enemy_in_blue():
    matches = duel((-8.5, -4.5), (7.5, 4.5), walls=[(-10, 5)])
    play(matches, (0, 0, 1, 0, 1))  # the bullet is at (-4.75, -4.5)
    seen = tanks(observation="image").observe(matches).reshape(2, 36, 60, 3)
    assert seen.dtype == np.uint8 and set(np.unique(seen)) == {0, 255}
    red, green, blue = (lit(seen[0, ..., channel]) for channel in range(3))
    assert red == {(row, column) for row in (3, 4, 5) for column in (3, 4, 5)} | {(4, 15)}
    assert green == {(row, column) for row in (33, 34, 35) for column in (0, 1, 2)}
    assert blue == {(row, column) for row in (30, 31, 32) for column in (51, 52, 53)}
    assert (seen[1] == seen[0, ..., ::-1]).all()


@pytest.mark.parametrize("pixels", [1, 2, 8])
def test_a_tank_is_a_solid_block_at_any_resolution(pixels):
    game = tanks(observation="image", pixels_per_tile=pixels)
    for seen in game.observe(game.full_games("1v1", 20, seed=0)):
        red = np.argwhere(seen.reshape(12 * pixels, 20 * pixels, 3)[..., 0])
        sides = np.ptp(red, axis=0) + 1
        assert len(red) == sides.prod()
        assert (abs(sides - 1 - np.array([0.5, 0.75]) * pixels) < 1).all()


@pytest.mark.parametrize("observation", ["vector", "image"])
def test_states_give_the_same_observations(observation):
    game = tanks(observation=observation, level="bunkers")
    matches = game.episodes("1v1", 8, seed=0, steps=0)
    scramble(matches, np.random.default_rng(0), 20)
    states, seen, some = game.states(matches), game.observe(matches), np.arange(8) % 3 == 0
    assert states.shape == (8, game.state_size("1v1"))
    assert (game.observe_states("1v1", states.copy()) == seen).all()
    assert (game.observe(matches, some) == seen[some.repeat(2)]).all()
    assert game.observe_states("1v1", states[:0]).shape == (0, game.observation_space.size)
    assert game.observe_states("1v1", states * 1e30).shape == seen.shape  # as a volunteer might


def test_an_image_player_refuses_a_level_of_another_size():
    matches = tanks(level=level(ys=range(-4, 4))).full_games("1v1", 1, seed=0)
    with pytest.raises(UserError, match="20 x 12 tiles cannot play on a level of 20 x 8"):
        tanks(observation="image").observe(matches)


def test_an_absurd_image_is_refused():
    with pytest.raises(UserError, match=r"Lower game\.pixels_per_tile"):
        tanks(observation="image", pixels_per_tile=32, level=level(xs=range(-64, 64)))
