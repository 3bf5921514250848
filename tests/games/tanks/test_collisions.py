"""Nothing passes through anything, checked by brute force."""

import numpy as np
import pytest

from tests.games.tanks.arena import duel, level, play, scramble, tanks

HALF = np.array([0.375, 0.25])


def maze():
    rng = np.random.default_rng(0)
    walls = [(x, y) for x in range(-10, 10) for y in range(-6, 6) if rng.random() < 0.2]
    return tanks(level=level(walls))


def in_wall(level, points):
    column, row = np.moveaxis(np.floor(points - level.corner).astype(int) + 1, -1, 0)
    fenced = np.pad(level.walls, 1, constant_values=True)
    return fenced[row.clip(0, level.rows + 1), column.clip(0, level.columns + 1)]


def test_hulls_stay_out_of_walls_and_of_each_other():
    game, rng = maze(), np.random.default_rng(0)
    matches, touches = game.full_games("1v1", 300, seed=0), 0
    corners = HALF * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    for _ in range(150):
        position = matches.state.position
        assert not in_wall(game.level, position[:, :, None] + corners).any()
        gap = (abs(position[:, 0] - position[:, 1]) - 2 * HALF).max(axis=1)
        assert (gap >= 0).all()
        touches += np.count_nonzero(gap < 0.01)
        actions = np.zeros((300, 2, 5))
        actions[..., :2] = np.sign(position[:, ::-1] - position) + rng.normal(0, 1, (300, 2, 2))
        matches.control(np.arange(600), actions.reshape(-1, 5))
        matches.step(10)
    assert touches > 100


def test_a_shot_kills_just_when_its_line_meets_the_hull_before_a_wall():
    game, rng, count = maze(), np.random.default_rng(1), 3000
    matches = game.full_games("1v1", count, seed=0)
    own = rng.uniform((-10, -6), (10, 6), (20 * count, 2))
    enemy = own + rng.normal(0, 1, own.shape) * rng.choice([0.7, 4], (len(own), 1))
    corners = HALF * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    free = ~in_wall(game.level, np.stack([own, enemy], 1)[:, :, None] + corners).any(axis=(1, 2))
    chosen = np.flatnonzero(free & (abs(own - enemy) > 2 * HALF).any(axis=1))[:count]
    own, enemy = own[chosen], enemy[chosen]
    aim = enemy - own + rng.normal(0, 0.3, own.shape)
    aim /= np.linalg.norm(aim, axis=1, keepdims=True)
    matches.state.position[:] = np.stack([own, enemy], axis=1)
    matches.control(2 * np.arange(count), np.hstack([0 * aim, aim, np.ones((count, 1))]))
    matches.step(100)

    expected, open_line = np.zeros(count, bool), np.ones(count, bool)
    for distance in np.arange(0, 16, 0.004):
        point = own + aim * distance
        open_line &= ~in_wall(game.level, point)
        expected |= open_line & (abs(point - enemy) <= HALF).all(axis=1)
    assert 0.2 < expected.mean() < 0.8
    assert (matches.dead[:, 1] != expected).sum() <= 6  # the march itself skips the finest grazes
    assert not matches.dead[:, 0].any()


@pytest.mark.parametrize(
    ("own", "walls"),
    [
        ((-2, -2), [(-1, 0), (0, -1)]),  # between two corners that touch
        ((-0.38, -0.3), [(0, -1), (-1, 0)]),  # with the barrel already past them
        ((-2, -2.05), [(0, -1)]),  # across the tip of one
    ],
)
def test_a_bullet_cuts_no_corner(own, walls):
    shot = (0, 0, 1, 1, 1)
    assert play(duel(own, (2, 2)), shot, ticks=50).over[0]
    matches = duel(own, (2, 2), walls)
    assert not play(matches, shot, ticks=50).over[0]
    assert (matches.state.bullets[..., 0] < 0).all()


def test_a_barrel_that_reaches_past_the_enemy_still_hits():
    matches = duel((0, 0), (0.7, 0.51))  # the line clips the hull from 0.43 to 0.53 along x
    assert not play(duel((0, 0), (0.8, 0.51)), (0, 0, 0.42, 0.77, 1)).over[0]
    assert play(matches, (0, 0, 0.42, 0.77, 1), ticks=1).over[0]


def test_a_tank_that_drives_into_a_passing_bullet_is_hit():
    shot = (0, 0, 1, 0, 1)
    assert play(duel((0, 0), (3, 0.6)), shot, (0, -1, 0, 0, 0)).over[0]
    assert not play(duel((0, 0), (3, 0)), shot, (0, -1, 0, 0, 0)).over[0]


def test_ten_ticks_at_once_equal_ten_single_ones():
    whole, single = (tanks(level="pillars").full_games("1v1", 200, seed=0) for _ in range(2))
    advance = single.step
    single.step = lambda ticks: [advance(1) for _ in range(ticks)]
    for matches in (whole, single):
        scramble(matches, np.random.default_rng(0), 80)
    assert whole.dead.any(axis=1).sum() > 10
    assert (whole.dead == single.dead).all() and (whole.age == single.age).all()
    playing = ~whole.check_done().over
    assert np.allclose(whole.state.data[playing], single.state.data[playing], atol=1e-3)
