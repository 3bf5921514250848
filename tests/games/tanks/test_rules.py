import numpy as np
import pytest

from scrim.metrics import MetricsAccumulator
from tests.games.tanks.arena import STILL, duel, level, play, tanks

RIGHT, LEFT = (0, 0, 1, 0, 1), (0, 0, -1, 0, 1)


def test_tanks_spawn_within_the_jitter_on_random_sides():
    position = tanks().full_games("1v1", 2000, seed=0).state.position
    assert abs(abs(position[..., 0]) - 7).max() == pytest.approx(0.49, abs=0.01)
    assert abs(position[..., 1]).max() == pytest.approx(2.99, abs=0.01)
    assert (position[:, 0, 0] * position[:, 1, 0] < 0).all()
    assert (position[:, 0, 0] < 0).mean() == pytest.approx(0.5, abs=0.04)


def test_the_sides_can_be_fixed():
    matches = tanks().full_games("1v1", 50, seed=0, fixed_sides=True)
    assert (matches.state.position[:, 0, 0] < 0).all()


@pytest.mark.parametrize(
    ("stick", "moved"),
    [
        ((1, 0), (3, 0)),
        ((0, -0.5), (0, -1.5)),
        ((1, 1), (4.5**0.5, 4.5**0.5)),
        ((9, 0), (3, 0)),
        ((0.06, 0.06), (0, 0)),
        ((0.08, 0.08), (0.24, 0.24)),
        ((np.nan, 0), (0, 0)),
    ],
)
def test_a_second_of_driving(stick, moved):
    matches = duel((0, 0), (-7, 0))
    play(matches, (*stick, 0, 0, 0), ticks=50)
    assert matches.state.position[0, 0] == pytest.approx(moved, abs=1e-4)


def test_a_wall_stops_the_hull_and_it_slides_along():
    matches = duel((0, 0), (-7, 0), walls=[(1, y) for y in range(-6, 6)])
    play(matches, (0.6, 0.8, 0, 0, 0), ticks=50)
    assert matches.state.position[0, 0] == pytest.approx((1 - 0.375, 2.4), abs=2e-3)
    play(matches, (0, 1, 0, 0, 0), ticks=100)  # the level's edge is a wall too
    assert matches.state.position[0, 0, 1] == pytest.approx(6 - 0.25, abs=2e-3)


@pytest.mark.parametrize(("stick", "stop"), [((1, 0), (1.25, 0)), ((0, 1), (0, 1.5))])
def test_a_tank_blocks_the_other_and_is_not_pushed(stick, stop):
    other = 2 * np.array(stick)
    matches = duel((0, 0), other)
    play(matches, (*stick, 0, 0, 0), ticks=100)
    assert matches.state.position[0] == pytest.approx(np.array([stop, other]), abs=2e-3)


def test_a_bullet_starts_ahead_and_flies_15_units_a_second():
    matches = duel((0, 0), (-7, 0))
    play(matches, (0, 0, 0.3, 0.4, 1), ticks=10)
    assert matches.state.bullets[0, 0, 0] == pytest.approx([0.6 * 3.75, 0.8 * 3.75, 9, 12])


def test_the_aim_stays_while_its_stick_is_in_the_dead_zone():
    matches = duel((0, 0), (-7, 0))
    play(matches, (0, 0, 0, -1, 0))
    play(matches, (0, 0, 0.09, 0, 0))
    assert matches.state.aim[0, 0].tolist() == [0, -1]


def test_a_gun_fires_above_a_half_and_every_17_ticks():
    matches = duel((-9, 0), (-7, 3))
    play(matches, (0, 0, 1, 0, 0.5))
    assert not matches.state.flying.any()
    for _ in range(4):
        play(matches, (0, 0, 1, 0, 0.51))
    flown = matches.state.bullets[0, 0, :3, 0] + 9 - 0.75
    assert flown == pytest.approx(0.3 * np.array([6, 23, 40]), abs=1e-4)
    assert matches.state.flying.sum() == 3


def test_no_bullet_is_dropped_on_a_level_with_room_for_more_than_five():
    matches = tanks(level=level(xs=range(-64, 64))).full_games("1v1", 1, seed=0)
    matches.state.position[0] = (-60, 0), (60, 0)
    assert not play(matches, RIGHT, ticks=390).over[0]
    assert play(matches, RIGHT).score.tolist() == [[1, 0]]


def test_one_hit_ends_the_game_on_its_tick_and_it_stays_over():
    matches = duel((0, 0), (5, 0.2))
    assert not play(matches, RIGHT).over[0]
    dones = play(matches, RIGHT)
    assert dones.terminated[0] and dones.score.tolist() == [[1, 0]]
    assert matches.age[0] == 13  # (5 - 0.375 - 0.75) / 0.3 = 12.9
    place = matches.state.position.copy()
    assert play(matches, (1, 0, 0, 0, 0), LEFT, ticks=50).score.tolist() == [[1, 0]]
    assert (matches.state.position == place).all()


def test_two_deaths_in_one_tick_are_a_draw_but_not_a_tick_apart():
    assert play(duel((0, 0), (3, 0)), RIGHT, LEFT).score.tolist() == [[1, 1]]
    matches = duel((0, 0), (3, 0))
    play(matches, RIGHT, ticks=1)
    assert play(matches, RIGHT, LEFT).score.tolist() == [[1, 0]]


def test_300_decisions_are_a_draw_and_a_cut_off():
    matches = duel((0, 0), (3, 0))
    assert not play(matches, STILL, ticks=2990).over[0]
    dones = play(matches, STILL)
    assert dones.truncated[0] and not dones.terminated[0] and not dones.score.any()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, [0.997, -1.003]), (tanks().settings.for_survival(), [0.003, -0.997])],
)
def test_rewards(changes, expected):
    matches, stats, seats = duel((0, 0), (5, 0)), MetricsAccumulator(), np.array([[True, False]])
    reward_manager = tanks(**changes).reward_manager(matches)
    first = reward_manager.compute(seats, play(matches, RIGHT), 0, stats)
    assert first[0] == pytest.approx([changes.get("time_reward", -0.003)] * 2)
    assert reward_manager.compute(seats, play(matches, RIGHT), 0, stats)[0] == pytest.approx(
        expected
    )
    metrics = stats.summary()
    assert (metrics["game/wins"], metrics["game/episode_steps"], metrics["game/shots"]) == (1, 2, 1)
    assert metrics["game/episode_reward"] == pytest.approx(first[0, 0] + expected[0])


def test_a_draw_is_worth_only_its_time():
    matches = duel((0, 0), (3, 0))
    dones = play(matches, RIGHT, LEFT)
    rewards = (
        tanks()
        .reward_manager(matches)
        .compute(np.ones((1, 2), bool), dones, 0, MetricsAccumulator())
    )
    assert rewards[0] == pytest.approx([-0.003, -0.003])
