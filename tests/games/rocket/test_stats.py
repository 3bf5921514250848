"""Each statistic on a staged episode with a known answer."""

import numpy as np
import pytest
from pytest import approx

from scrim.games.protocol import Dones
from scrim.games.rocket.reward_manager import RocketRewardManager
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.shots import goal_ahead
from scrim.games.rocket.state import State
from scrim.metrics import MetricsAccumulator
from tests.games.rocket.staging import ONE, place, scene, staged

BLUE, ORANGE, BOTH = np.array([[[True, False]], [[False, True]], [[True, True]]])
NORTH = np.pi / 2


def metrics_of(stats):
    metrics = {name[5:]: value for name, value in stats.summary().items() if name[:5] == "game/"}
    return {name: value for name, value in metrics.items() if "/" not in name}


def episode(seats, goal=1, **settings):
    """Blue saves on the ground, shoots from the air, demolishes, and the episode stops."""
    state = scene(ball=(0, -4000, 100), ball_velocity=(0, -1000, 0))
    reward_manager, stats = (
        RocketRewardManager(RocketSettings(**settings), state),
        MetricsAccumulator(),
    )
    steps = [
        # the ball's place and velocity; blue's place, speed, boost and contacts
        ((0, -4000, 100), (1000, 0, 0), (0, -4300, 17), 400, 10, 1),
        ((0, 4000, 400), (0, 2000, 0), (0, 3800, 400), 800, 20, 3),
        ((0, 5000, 300), (0, 2778, 0), (0, 5100, 300), 1500, 60, 3),
    ]
    for step, (ball, velocity, position, speed, boost, contacts) in enumerate(steps, 1):
        state.ball.position, state.ball.velocity, state.tick = ball, velocity, 8 * step
        place(state, 0, position, speed=speed, boost=boost)
        last = step == len(steps)
        state.cars.contacts[0, 0], state.cars.demolitions[0, 0] = contacts, last
        state.goal = goal * last
        dones = Dones(ONE & (last and goal != 0), ONE & (last and goal == 0), ~ONE, None)
        reward_manager.compute(seats, dones, 0, stats)
    return metrics_of(stats)


def test_every_statistic_of_a_staged_episode():
    assert episode(BLUE) == approx(
        {
            "speed": 900,
            "boost": 30,
            "distance_to_ball": (np.hypot(300, 83) + 200 + 100) / 3,
            "behind_ball_share": 2 / 3,
            "on_ground_share": 1 / 3,
            "touch_rate": 2 / 3,
            "air_touch_rate": 1 / 3,
            "ball_speed": 1926,
            "ball_height": 800 / 3,
            "touch_height": 250,
            "aerial_touch_height": 400,
            "episode_seconds": 0.2,
            "no_goal_share": 0,
            "touched_share": 1,
            "demolitions": 1,
            "bumps": 0,
            "episode_reward": 1,
            "episode_reward_std": 0,
            "episode_steps": 3,
            "shots": 1,
            "saves": 1,
            "goal_kmh": 100,
            "goal_kmh_top5": 100,
            "goal_kmh_max": 100,
            "touches_per_minute": 600,
            "goals_per_minute": 300,
        }
    )


def test_only_the_learners_own_seats_count():
    orange, both = episode(ORANGE), episode(BOTH, goal=0)
    assert (orange["speed"], orange["shots"], orange["behind_ball_share"]) == (0, 0, approx(1 / 3))
    assert not {"touch_height", "goal_kmh"} & orange.keys()
    assert (both["shots"], both["speed"], both["no_goal_share"]) == (0.5, 450, 1)


def test_they_can_be_turned_off():
    kept = {name for name in episode(BLUE, statistics=False) if "episode_" not in name}
    assert kept == {"touches_per_minute", "goals_per_minute"}


@pytest.mark.parametrize(
    ("ball", "velocity", "car", "yaw", "shots", "saves"),
    [
        ((0, 3500, 93), (0, 0, 0), (0, 3200), NORTH, 1, 0),
        ((2500, 3500, 93), (0, 0, 0), (2500, 3200), NORTH, 0, 0),  # wide
        ((0, -3500, 93), (0, 0, 0), (0, -3200), -NORTH, 0, 0),  # at its own goal
        ((0, -3800, 93), (0, -1000, 0), (-350, -4000), 0, 0, 1),
    ],
)
def test_shots_and_saves_in_real_physics(engine, ball, velocity, car, yaw, shots, saves):
    state = place(scene(ball=ball, ball_velocity=velocity), 0, car, yaw, speed=1200)
    settings = {"endings": {"time_limit_seconds": 0.6}}
    matches, stats = staged(state, engine, **settings), MetricsAccumulator()
    reward_manager = RocketRewardManager(RocketSettings(**settings), matches.state)
    for _ in range(9):
        matches.step(8)
        reward_manager.compute(BLUE, matches.check_done(), 0, stats)
    metrics = metrics_of(stats)
    assert metrics["touch_rate"] > 0
    assert (metrics["shots"], metrics["saves"]) == (shots, saves)


def test_the_balls_path_mostly_foretells_a_real_goal(engine):
    rng, count = np.random.default_rng(0), 200
    state = State(scene("1v0").data.repeat(count, axis=0), np.array([0]))
    state.ball.position = rng.uniform([-1000, 2000, 100], [1000, 4500, 900], (count, 3))
    state.ball.velocity = rng.uniform([-300, 1500, -600], [300, 3000, 600], (count, 3))
    matches, scored = staged(state, engine), np.zeros(count, bool)
    for _ in range(45):
        matches.step(8)
        scored |= matches.check_done().terminated
    assert 0.3 < scored.mean() < 0.7
    assert (scored == (goal_ahead(state.ball) == 1)).mean() > 0.9
