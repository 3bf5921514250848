import importlib
import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete

from scrim import UserError
from scrim.games.adapters.environments import make_env, wrap
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.registry import built_in, open_game
from tests.games.adapters.scripts import RLGYM, WRAPPER, write

# The reward is the number of steps since the reset, wherever that is kept.
COUNTER = """
class Counter(RewardFunction):
    {field}
    def __init__(self{argument}):
        {made}
    def reset(self, *_):
        {scope}
        {count} = 0
    def get_rewards(self, agents, *_):
        {scope}
        {count} += 1
        return dict.fromkeys(agents, {count})
"""
BLANKS = {"field": "", "argument": "", "made": "pass", "scope": "", "count": "self.count"}
MAKE = "def make(): return plain(Counter())"


def rewards_of(env, steps=3):
    matches = open_game(AdapterSettings(env=env)).episodes("all", 3, 0, 0)
    rewards = []
    for _ in range(steps):
        matches.step(1)
        rewards.append(set(matches.rewards.ravel().tolist()))
    return rewards


@pytest.mark.parametrize(
    ("where", "ending"),
    [
        ({}, "REWARD = Counter()\ndef make(): return plain(REWARD)"),
        ({}, "make = plain(Counter())"),
        ({}, "import numba\nREWARD = Counter()\ndef make(): return plain(REWARD)"),
        ({"scope": "global count", "count": "count"}, MAKE),
        ({"field": "counts = {}", "count": "self.counts[0]"}, MAKE),
        ({"argument": ", own=[0]", "made": "self.own = own", "count": "self.own[0]"}, MAKE),
        ({"scope": "import bot.memory", "count": "bot.memory.count"}, MAKE),
        ({"scope": "from bot import memory", "count": "memory.count"}, MAKE),
    ],
    ids=["part", "whole", "compiled", "global", "class", "argument", "module", "package"],
)
def test_copies_share_no_state(where, ending, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", SimpleNamespace())
    write("count = 0", name="bot/memory.py")
    write(name="bot/__init__.py")
    write(RLGYM, COUNTER.format(**BLANKS | where), ending)
    assert rewards_of("mine:make") == [{1}, {2}, {3}]


def test_an_engine_that_cannot_be_told_apart_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", SimpleNamespace())
    write(RLGYM, "import numba", "ENV = plain()")
    with pytest.raises(UserError, match="share one engine"):
        rewards_of("mine:ENV")


def test_rlgym_ppos_wrapper_plays_and_is_not_heard_for_each_copy(capsys):
    source = "import RocketSim\ndef make():\n    env = plain(Counter())\n    RocketSim.init('none')"
    write(RLGYM, WRAPPER, COUNTER.format(**BLANKS), source, "    return RLGymV2GymWrapper(env)")
    assert rewards_of("mine:make") == [{1}, {2}, {3}]
    assert not capsys.readouterr().out


def test_a_script_runs_without_its_old_trainer_unless_it_builds_on_it():
    script = """
from rlgym_ppo.util import MetricsLogger, RLGymV2GymWrapper
from rlgym.rocket_league.rlviser import RLViserRenderer

class Doubled(RLGymV2GymWrapper):
    def step(self, actions): return super().step(2 * actions)

def make(): return RLGymV2GymWrapper(plain(Counter()))
def doubled(): return Doubled(plain())
def borrowed(): return MetricsLogger().env
"""
    write(RLGYM, COUNTER.format(**BLANKS), script)
    assert rewards_of("mine:make") == [{1}, {2}, {3}]
    with pytest.raises(UserError, match="Doubled, builds on a trainer that is not installed"):
        rewards_of("mine:doubled")
    with pytest.raises(UserError, match=r"from rlgym_ppo\.util, which is not installed"):
        rewards_of("mine:borrowed")


def test_a_wrapper_of_the_users_keeps_its_say():
    own = """
class Doubled(RLGymV2GymWrapper):
    def step(self, actions):
        seen, rewards, *rest = super().step(actions)
        return seen, np.multiply(rewards, 2), *rest

class Dimmed(RLGymV2GymWrapper):
    def reset(self):
        return super().reset() / 2

def doubled(): return Doubled(plain(Counter(), repeats=4, delay=False))
def dimmed(): return Dimmed(plain())
"""
    write(RLGYM, WRAPPER, COUNTER.format(**BLANKS), own)
    assert rewards_of("mine:doubled") == [{2}, {4}, {6}]
    settings = built_in(AdapterSettings(env="mine:doubled"))
    assert (settings.tick_skip, settings.action_delay) == (4, 0)
    with pytest.raises(UserError, match="Dimmed, changes the observations"):
        built_in(AdapterSettings(env="mine:dimmed"))


@pytest.mark.parametrize("delay", [True, False])
@pytest.mark.parametrize("late", [0, 3], ids=["held", "changing"])
def test_the_quicker_steps_are_rlgyms_own_to_the_bit(delay, late, monkeypatch):
    source = """
from rlgym_tools.rocket_league.action_parsers.delayed_action import DelayedAction
def make(delay, late):
    env = plain(delay=delay)
    env.action_parser = DelayedAction(env.action_parser, late) if late else env.action_parser
    return env
"""
    write(RLGYM, source)
    monkeypatch.setattr(random, "shuffle", lambda places: None)
    ours = make_env("mine:make", {"delay": delay, "late": late})
    theirs = importlib.import_module("mine").make(delay, late)
    agents = list(ours.reset(0))
    theirs.reset()
    for row in np.random.default_rng(0).integers(90, size=(100, 2, 1)):
        *stages, (seen, *rest) = ours.stages(actions := dict(zip(agents, row, strict=True)))
        due, *due_rest = theirs.step(actions)
        np.testing.assert_array_equal(list(seen.values()), list(due.values()))
        assert (len(stages), rest) == (3, due_rest)


def test_a_patched_step_is_not_passed_over():
    source = """
def make():
    env = plain()
    step = env.step
    def paid(actions):
        seen, rewards, *rest = step(actions)
        return seen, dict.fromkeys(rewards, 7), *rest
    env.step = paid
    return env
"""
    write(RLGYM, source)
    assert rewards_of("mine:make", 1) == [{7}]


def test_an_environment_that_loads_much_gets_fewer_copies(monkeypatch):
    monkeypatch.setattr("scrim.games.adapters.game.VECTOR_ENV_BYTES", 90_000_000)
    write(
        RLGYM, "def make(): return plain(Big())", "class Big(TouchReward): a = np.ones(4_500_000)"
    )
    assert open_game(AdapterSettings(env="mine:make")).most_seats == 4


class Clock:
    """A terminal condition with a memory."""

    def reset(self):
        self.steps = 0


class Gym:
    """The outward shape of rlgym_sim's class, which cannot be installed from an index."""

    action_space = MultiDiscrete([3] * 5 + [2] * 3)

    def __init__(self, cars, conditions=(Clock(),)):  # noqa: B008 (as rlgym_sim.make has them)
        players = [SimpleNamespace(car_id=1 + 4 * team, team_num=team) for team in range(cars)]
        self._prev_state, self._game = (
            SimpleNamespace(players=players),
            SimpleNamespace(tick_skip=6),
        )
        self._match = Match(conditions)

    def reset(self):
        self._match._terminal_conditions[0].reset()
        return self._each(np.zeros(8))

    def step(self, actions):
        assert (actions.shape, actions.dtype) == ((len(self._prev_state.players), 8), np.float32)
        (clock := self._match._terminal_conditions[0]).steps += 1
        return self._each(actions[0]), self._each(clock.steps), clock.steps == 2, {}

    def _each(self, value):
        return value if len(self._prev_state.players) == 1 else [value, value]


class Match:
    _obs_builder = _action_parser = None

    def __init__(self, conditions):
        self._terminal_conditions = conditions

    def get_result(self, state):
        return -1


@pytest.mark.parametrize("cars", [1, 2])
def test_rlgym_sims_copies_do_not_share_its_default_parts(cars):
    envs = [wrap(Gym(cars)) for _ in range(3)]
    agents = [list(env.reset(0)) for env in envs][-1]
    for step in (1, 2):
        for env in envs:
            seen, rewards, ended, _ = env.step(dict.fromkeys(agents, np.arange(8)))
            assert (rewards, ended) == (
                dict.fromkeys(agents, step),
                dict.fromkeys(agents, step == 2),
            )
            assert seen[1].tolist() == list(range(8))
    assert ([env.side(agent) for agent in agents], env.score()) == (list(range(cars)), (0, 1))
    assert env.rocket_settings(lambda: None) == {"tick_skip": 6, "action_delay": 5}
