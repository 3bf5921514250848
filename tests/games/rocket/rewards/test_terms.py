"""What can be done to one term by itself, and what is logged about episodes and controls."""

import numpy as np
import pytest
from pytest import approx

from scrim.errors import UserError
from scrim.games.protocol import Dones
from scrim.games.rocket.reward_manager import RocketRewardManager
from scrim.games.rocket.settings import RocketSettings
from scrim.metrics import MetricsAccumulator
from tests.games.rocket.staging import ONE, scene

GOING, ENDED, CUT_OFF = (Dones(ONE & (n == 1), ONE & (n == 2), ~ONE, None) for n in range(3))
TANK, OWN_OPTION = f"{__name__}:tank", f"{__name__}:own_option"


def tank(state):
    return state.cars.boost  # a view, which the next step overwrites


def own_option(state, potential=1):
    return state.cars.boost * potential


class Play:
    def __init__(self, **settings):
        self.state, self.stats = scene(), MetricsAccumulator()
        self.manager = RocketRewardManager(RocketSettings(**settings), self.state)

    def step(self, boost, dones=GOING):
        self.state.cars.boost = boost
        rewards = self.manager.compute(np.ones((1, 2), bool), dones, 0, self.stats)
        self.manager.reset(dones.over)
        return rewards[0].tolist()


@pytest.mark.parametrize(
    ("of_the_game", "of_the_term", "rewards"),
    [(0, True, [8 + 1, -8 + 1]), (0, 0.5, [9 + 1, -3 + 1]), (1, False, [10, 2])],
)
def test_a_term_has_its_own_zero_sum(of_the_game, of_the_term, rewards):
    terms = {TANK: {"weight": 1, "zero_sum": of_the_term}, "time": 1}
    assert Play(rewards=terms, zero_sum=of_the_game).step([10, 2]) == approx(rewards)


def test_a_potential_pays_for_change_and_never_across_episodes():
    play = Play(rewards={TANK: {"weight": 2, "potential": True}})
    story = [(10, GOING), (15, GOING), (12, ENDED), (80, GOING), (81, GOING)]
    assert [play.step(*step)[0] for step in story] == approx([0, 10, -6, 0, 2])


@pytest.mark.parametrize(("last", "left"), [(ENDED, 0), (CUT_OFF, 30)])
def test_a_discounted_potential_adds_up_to_the_same_whatever_the_path(last, left):
    play = Play(rewards={TANK: {"weight": 1, "potential": True, "potential_gamma": 0.9}})
    rewards = [play.step(*step)[0] for step in [(10, GOING), (70, GOING), (30, last)]]
    assert rewards @ 0.9 ** np.arange(3) == approx(0.9**3 * left - 10, abs=1e-4)


def test_a_part_with_an_option_of_that_name_still_gets_it():
    assert Play(rewards={OWN_OPTION: {"weight": 1, "potential": 3}}).step(2) == [6, 6]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"zero_sum": 2}, "touch.zero_sum: expected a number from 0 to 1, not 2"),
        ({"potential": "maybe"}, "touch.potential: expected true or false"),
        ({"potential_gamma": 0.9}, "needs potential = true"),
        ({"potential": True, "potential_gamma": 99}, "at most 1"),
        ({"potental": True}, "potental"),
    ],
)
def test_a_bad_table_is_refused(table, said):
    with pytest.raises(UserError, match=said):
        Play(rewards={"touch": {"weight": 1, **table}})


def test_new_settings_keep_the_memory_of_unchanged_terms():
    play = Play(rewards={TANK: {"weight": 1, "potential": True}})
    play.step(10)
    play.manager.configure(
        RocketSettings(rewards={TANK: {"weight": 3, "potential": True}, "time": 1})
    )
    assert play.step(12) == [7, 7]


@pytest.mark.parametrize("rewards", [{TANK: -1}, {"time": 1}])
def test_success_is_earning_a_term_at_any_step_of_an_episode(rewards):
    play = Play(rewards=rewards, success=TANK, statistics=False)
    for step in [([5, 0], GOING), (0, CUT_OFF), (0, ENDED)]:
        play.step(*step)
    metrics = play.stats.summary()
    assert metrics["game/success_rate"] == 0.25
    assert [name for name in metrics if "reward/" in name] == [f"reward/{n}" for n in rewards]


def test_a_quick_success_is_not_logged_ahead_of_the_slow_failures():
    state = scene("1v0").take(np.zeros(4, int))
    manager = RocketRewardManager(RocketSettings(success=TANK), state)
    first = np.arange(4) == 0
    state.cars.boost, rates = first[:, None], []
    for over in (first, ~first):
        dones, stats = Dones(over, over & False, over & False, None), MetricsAccumulator()
        manager.compute(np.ones((4, 1), bool), dones, 0, stats)
        rates.append(stats.summary().get("game/success_rate"))
    assert rates == [None, 0.25]


def test_each_controls_use_is_logged():
    play = Play()
    play.state.cars.controls = [[1, 0.05, -1, 0, 0, 1, 0, 0], [-1, 0, 0, 0, 0, 1, 1, 0]]
    play.step(0)
    logged = {k[13:]: v for k, v in play.stats.summary().items() if k.startswith("game/control/")}
    assert logged == dict.fromkeys(["steer", "yaw", "roll", "handbrake"], 0) | {
        "throttle": 1,
        "reverse": 0.5,
        "pitch": 0.5,
        "jump": 1,
        "boost": 0.5,
    }
