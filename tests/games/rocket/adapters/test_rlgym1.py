"""RLGym 1's own parts, from its own source, and files that were written for it."""

from pathlib import Path

import numpy as np
import pytest
from rlgym.rocket_league.math import euler_to_rotation, quat_to_rot_mtx

from scrim.errors import UserError
from scrim.games.rocket.adapters.states1 import COUNTS, to_rlgym1
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import attitude
from scrim.metrics import MetricsAccumulator
from scrim.runs.layering import settings_for
from scrim.runs.request import Request
from scrim.usercode.imports import load
from tests.games.rocket.adapters.test_rlgym2 import game_of, rewards_of

OLD = """
import gym.spaces
import numpy as np
import rlgym_sim
from rlgym.utils import ObsBuilder, RewardFunction
from rlgym_sim.utils import StateSetter
from rlgym_sim.utils.reward_functions.common_rewards import EventReward
from rlgym_sim.utils.terminal_conditions.common_conditions import *
from rlgym_tools.extra_action_parsers.lookup_act import LookupAction

class Tap(StateSetter):
    def reset(self, wrapper):
        wrapper.ball.set_pos(0, 4900, 93)
        for car, y in zip(wrapper.cars, (4700, -4000)):
            car.set_pos(0, y, 17), car.set_rot(yaw=np.pi / 2), car.set_lin_vel(y=1500)
            car.boost = 0.5

class Final(RewardFunction):
    def reset(self, initial_state): pass
    def get_reward(self, player, state, previous_action): return 0
    def get_final_reward(self, player, state, previous_action): return 1000 * player.car_id

events = EventReward(goal=1, team_goal=10, concede=-10, shot=100)
conditions = [GoalScoredCondition(), TimeoutCondition(12)]

def environment():
    return rlgym_sim.make(action_parser=LookupAction(), spawn_opponents=True)
"""
GLOBALS = """
from rlgym.utils import ObsBuilder
looks = []

class Counting(ObsBuilder):
    def reset(self, initial_state): pass
    def pre_step(self, state): looks.append(1)
    def build_obs(self, player, state, previous_action): return [len(looks)]
"""
SPIES = """
import gym.spaces
import numpy as np
from rlgym_sim.utils import ObsBuilder, RewardFunction, StateSetter
from rlgym_sim.utils.action_parsers import ActionParser

class Keeper(ObsBuilder):
    def reset(self, state): self.kept = {}
    def build_obs(self, player, state, previous_action):
        player.previous_action = previous_action
        kept = self.kept.setdefault(player.car_id, previous_action)
        return [kept[0], kept[5], player.car_data.pitch(), player.inverted_car_data.pitch(),
                state.last_touch]

class Same(RewardFunction):
    def reset(self, state): pass
    def get_reward(self, player, state, previous_action):
        return player.previous_action is previous_action

class Unclipped(ActionParser):
    def get_action_space(self): return gym.spaces.Box(-np.inf, np.inf, (8,))
    def parse_actions(self, actions, state): return 3 * actions

class NoseUp(StateSetter):
    def build_wrapper(self, max_team_size, spawn_opponents):
        self.pitch = 0.4
        return super().build_wrapper(max_team_size, spawn_opponents)
    def reset(self, wrapper):
        wrapper.ball.set_pos(0, 0, 800)
        for car, y in zip(wrapper.cars, (-3000, -170)):
            car.set_pos(0, y, 800), car.set_rot(self.pitch, np.pi / 2), car.set_lin_vel(y=900)
"""


@pytest.fixture(autouse=True)
def old_file():
    Path("old.py").write_text(OLD)


@pytest.mark.parametrize(
    ("theirs", "ours", "mode"),
    [
        ("rlgym.utils.obs_builders:DefaultObs", "rlgym1_default", "2v2"),
        ("rlgym_sim.utils.obs_builders:AdvancedObs", "rlgym1_advanced", "1v1"),
    ],
)
def test_its_builders_and_parsers_agree_with_the_built_in_ones(theirs, ours, mode):
    common = {"modes": {mode: 1}, "starts": {"random": 1}, "action_delay": 7}
    games = [
        game_of(observation=theirs, actions="rlgym.utils.action_parsers:DiscreteAction", **common),
        game_of(observation=ours, actions="multi_discrete", **common),
    ]
    batches, rng = [game.episodes(mode, 3, 0, 0) for game in games], np.random.default_rng(0)
    seats = np.arange(3 * len(batches[0].teams))
    for _ in range(20):
        seen = [game.observe(matches) for game, matches in zip(games, batches, strict=True)]
        np.testing.assert_allclose(*seen, atol=1e-5)
        actions = rng.integers(games[0].actions.choices, size=(len(seats), 8))
        for game, matches in zip(games, batches, strict=True):
            game.control(matches, seats, actions)
            matches.step(8)


def test_events_are_paid_once_and_the_score_goes_on_over_episodes():
    rewards, endings = {"old:events": 1, "old:Final": 1}, {"ends": ["old:conditions"]}
    game = game_of(starts={"old:Tap": 1}, rewards=rewards, endings=endings)
    matches, every = game.episodes("1v1", 1, 0, 0), np.ones((1, 2), bool)
    manager = game.reward_manager(matches)
    assert matches.state.cars.boost.tolist() == [[50, 50]]
    for _ in range(2):
        paid, over = 0, False
        while not over:
            matches.step(8)
            over = (dones := matches.check_done()).over[0]
            paid += manager.compute(every, dones, 0, MetricsAccumulator())[0]
        assert paid.tolist() == [1111, 4990]
        matches.reset(dones.over, 0)
        manager.reset(dones.over)


def test_a_terminal_condition_counts_steps():
    game = game_of(endings={"cuts": ["old:conditions"]})
    matches, cuts = game.episodes("1v1", 1, 0, 0), []
    for _ in range(12):
        matches.step(8)
        cuts.append(matches.check_done().truncated[0])
    assert cuts == [False] * 11 + [True]


def test_every_form_of_a_cars_attitude_agrees_even_with_its_nose_straight_up():
    load("old:Tap")
    state = State.blank(40, np.array([0]))
    yaw, pitch, roll = np.random.default_rng(0).uniform(-3, 3, (3, 40, 1))
    pitch[0] = np.pi / 2
    state.cars.axes[:] = attitude(yaw, pitch, roll)
    counts = np.zeros((40, 1, len(COUNTS)), int)
    for match, theirs in enumerate(to_rlgym1(state, counts, np.zeros((40, 2), int))):
        (player,) = theirs.players
        for body, frame in ((player.car_data, 1), (player.inverted_car_data, [-1, -1, 1])):
            due = (state.cars.axes[match, 0] * frame).T
            np.testing.assert_allclose(body.rotation_mtx(), due, atol=1e-6)
            np.testing.assert_allclose(quat_to_rot_mtx(body.quaternion), due, atol=1e-5)
            if match:
                np.testing.assert_allclose(euler_to_rotation(body.euler_angles()), due, atol=1e-4)


@pytest.mark.parametrize(("given", "delay"), [({}, 3), ({"action_delay": 1}, 1)])
def test_its_delay_comes_with_its_parts_unless_the_settings_give_one(given, delay):
    game = {"tick_skip": 4, "actions": "old:environment"} | given
    settings = settings_for(Request({"game": game})).game
    assert settings.action_delay == delay


def test_an_environment_that_needs_the_game_still_gives_its_parts():
    name = "old:environment"
    game = game_of(observation=name, actions=name, rewards={name: 1}, starts={name: 1})
    assert (game.observation_space.size, game.actions.outputs) == (89, 90)
    assert rewards_of(game, game.episodes("1v1", 1, 0, 0)).shape == (1, 2)
    with pytest.raises(UserError, match=r"Name the same function as game\.observation"):
        game_of(env=name)


def test_each_match_has_its_own_globals():
    Path("counting.py").write_text(GLOBALS)
    game = game_of(observation="counting:Counting")
    matches = game.episodes("1v1", 3, 0, 0)
    game.observe(matches)
    matches.step(16)
    assert game.observe(matches).ravel().tolist() == [3] * 6


def test_previous_action_is_one_array_that_holds_what_the_parser_last_gave():
    Path("spies.py").write_text(SPIES)
    game = game_of(observation="spies:Keeper", actions="spies:Unclipped", rewards={"spies:Same": 1})
    matches = game.episodes("1v1", 1, 0, 0)
    manager = game.reward_manager(matches)
    assert not game.observe(matches)[:, :2].any()
    for stick in (0.5, -0.25):
        game.control(matches, np.arange(2), np.full((2, 8), stick, np.float32))
        matches.step(3)  # between two decisions, a copy of the builder is asked
        assert (game.observe(matches)[:, :2] == 3 * stick).all()
        matches.step(5)
        assert (game.observe(matches)[:, :2] == 3 * stick).all()
    assert rewards_of(game, matches, manager).tolist() == [[1, 1]]
    matches.reset(np.ones(1, bool), 0)
    assert not game.observe(matches)[:, :2].any()


@pytest.mark.parametrize(
    ("library", "pitch", "touches"), [("rlgym_sim", -0.4, [0, 5, 5]), ("rlgym", 0.4, [-1, 5, -1])]
)
def test_the_state_is_as_the_parts_own_library_gives_it(library, pitch, touches):
    """The figures for rlgym_sim are those that it gave beside Scrim, from the same start."""
    Path("spies.py").write_text(SPIES.replace("rlgym_sim", library))
    game = game_of(observation="spies:Keeper", starts={"spies:NoseUp": 1})
    matches = game.episodes("1v1", 1, 0, 0)
    first = game.observe(matches)[0]
    matches.step(16)
    touched = game.observe(matches)[0]
    matches.reset(np.ones(1, bool), 0)
    assert first[2:4] == pytest.approx([pitch, pitch])
    assert [first[4], touched[4], game.observe(matches)[0, 4]] == touches


def test_a_file_that_is_broken_in_its_release_is_named():
    Path("stacked.py").write_text("from rlgym_tools.extra_obs.advanced_stacker import *")
    for name in ("rlgym_tools.extra_obs.advanced_stacker", "stacked"):
        with pytest.raises(UserError, match=r"stacker.py is broken in rlgym_tools 1\.8\.3 itself"):
            load(f"{name}:AdvancedStacker")
