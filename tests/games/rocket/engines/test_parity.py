"""The python engine beside stock RLGym, with the same starts and actions."""

from collections import Counter

import numpy as np
import pytest
from rlgym.api import RewardFunction, RLGym, StateMutator
from rlgym.rocket_league import common_values
from rlgym.rocket_league.action_parsers import LookupTableAction, RepeatAction
from rlgym.rocket_league.done_conditions import (
    AnyCondition,
    GoalCondition,
    NoTouchTimeoutCondition,
    TimeoutCondition,
)
from rlgym.rocket_league.obs_builders import DefaultObs
from rlgym.rocket_league.reward_functions import CombinedReward, GoalReward, TouchReward
from rlgym.rocket_league.sim import RocketSimEngine
from rlgym.rocket_league.state_mutators import FixedTeamSizeMutator, MutatorSequence

from scrim.games.rocket.actions import table_90
from scrim.games.rocket.bots.scripted import chaser
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.sampler import StartSampler
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm
from scrim.metrics import MetricsAccumulator
from tests.games.rocket.staging import ONE

TOLERANCE = 1e-4
EPISODES = 40
POS_COEF = [1 / 4096, 1 / 6000, 1 / 2044]
NO_TOUCH, TIME_LIMIT = 4, 10


class SpeedTowardBall(RewardFunction):
    def reset(self, agents, initial_state, shared_info):
        pass

    def get_rewards(self, agents, state, is_terminated, is_truncated, shared_info):
        def speed(car):
            line = state.ball.position - car.position
            return line @ car.linear_velocity / np.linalg.norm(line) / common_values.CAR_MAX_SPEED

        return {agent: speed(state.cars[agent].physics) for agent in agents}


class SameStart(StateMutator):
    ours = None

    def apply(self, state, shared_info):
        ball, cars = self.ours.ball, self.ours.cars
        state.ball.position, state.ball.linear_velocity = ball.position[0], ball.velocity[0]
        state.ball.angular_velocity = ball.spin[0]
        for seat, car in enumerate(state.cars.values()):
            car.physics.position = cars.position[0, seat]
            car.physics.linear_velocity = cars.velocity[0, seat]
            car.physics.angular_velocity = cars.spin[0, seat]
            car.physics.rotation_mtx = cars.axes[0, seat].T.copy()
            car.has_jumped = bool(cars.has_jumped[0, seat])
            car.air_time_since_jump = float(cars.time_since_jump[0, seat])
            car.boost_amount = float(cars.boost[0, seat])
            car.on_ground = bool(cars.on_ground[0, seat])


def stock_env(size, start, tick_skip):
    return RLGym(
        state_mutator=MutatorSequence(FixedTeamSizeMutator(size, size), start),
        obs_builder=DefaultObs(
            zero_padding=3, pos_coef=np.array(POS_COEF), ang_coef=1, ang_vel_coef=1 / 5.5
        ),
        action_parser=RepeatAction(LookupTableAction(), repeats=tick_skip),
        reward_fn=CombinedReward((GoalReward(), 10), (TouchReward(), 1), (SpeedTowardBall(), 0.1)),
        termination_cond=GoalCondition(),
        truncation_cond=AnyCondition(
            NoTouchTimeoutCondition(NO_TOUCH), TimeoutCondition(TIME_LIMIT)
        ),
        transition_engine=RocketSimEngine(),
    )


def actions_for(state, rng):
    """Mostly the rows nearest to the chaser's controls, so that things happen."""
    wanted = chaser(state)[0]
    wanted[:, 3] = wanted[:, 1]
    nearest = abs(wanted[:, None] - table_90()).sum(axis=-1).argmin(axis=-1)
    return np.where(rng.random(len(nearest)) < 0.1, rng.integers(90, size=len(nearest)), nearest)


def cars_meet(state):
    """Near enough to collide, or to reach the ball or a pad together."""
    gaps = norm(state.cars.position[0, :, None] - state.cars.position[0])
    return np.count_nonzero(gaps < 450) > len(gaps)


def same_episode(game, matches, env, rng):
    """Whether the two agree to the end. They may part only after two cars have met.

    RocketSim 2 settles such a meeting in the order of the cars' addresses in memory, and a
    respawn by chance, so from there on stock RLGym does not always agree with itself.
    """
    reward_manager, met = game.reward_manager(matches), False
    seats = np.arange(len(matches.teams))
    observations = env.reset()
    assert abs(game.observe(matches) - list(observations.values())).max() < TOLERANCE
    while True:
        actions = actions_for(matches.state, rng)
        game.control(matches, seats, actions)
        matches.step(game.tick_skip)
        dones = matches.check_done()
        ours = reward_manager.compute(
            np.ones((1, len(seats)), bool), dones, 0, MetricsAccumulator()
        )[0]
        step = env.step(dict(zip(observations, actions[:, None], strict=True)))
        observations, rewards, terminated, truncated = (list(part.values()) for part in step)
        met |= cars_meet(matches.state)
        if abs(game.observe(matches) - observations).max() > TOLERANCE:
            assert met
            return False
        np.testing.assert_allclose(ours, rewards, atol=TOLERANCE, rtol=0)
        assert dones.terminated[0] == any(terminated)
        assert dones.truncated[0] == (any(truncated) and not any(terminated))
        if dones.over[0]:
            return True
        observations = step[0]


@pytest.mark.parametrize(("size", "tick_skip"), [(1, 8), (2, 8), (3, 8), (1, 5)])
def test_whole_episodes_match_stock_rlgym(size, tick_skip):
    mode = f"{size}v{size}"
    observation = {"team_size": 3, "pos_coef": POS_COEF, "ang_vel_coef": 1 / 5.5}
    settings = RocketSettings(
        engine="python",
        tick_skip=tick_skip,
        modes={mode: 1},
        observation={"name": "default", **observation},
        starts={"kickoff": 1, "random": 1, "near_ball": 2},
        endings={"no_touch_seconds": NO_TOUCH, "time_limit_seconds": TIME_LIMIT},
        rewards={"goal": 10, "touch": 1, "speed_toward_ball": 0.1},
    )
    game, start = RocketLeague(settings), SameStart()
    env = stock_env(size, start, tick_skip)
    matches = game.episodes(mode, 1, seed=1, steps=0)
    same_starts = StartSampler(settings.starts, matches.teams, np.random.default_rng(1))
    seen = Counter()
    for episode in range(EPISODES):
        start.ours = State(same_starts.sample(1, 0), matches.teams)
        # A seed each, or an episode that parts by chance would change all that follow it.
        if same_episode(game, matches, env, np.random.default_rng(episode)):
            seen["goals" if matches.state.goal[0] else "cut-offs"] += 1
            seen["touches"] += matches.state.cars.contacts.any()
            seen["pads"] += matches.state.pads.any()
        matches.reset(ONE, 0)
    assert seen["goals"] + seen["cut-offs"] > EPISODES / 2
    assert min(seen[event] for event in ("goals", "cut-offs", "touches", "pads")) > 0
