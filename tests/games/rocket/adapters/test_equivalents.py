import tomllib
from pathlib import Path

import pytest

from scrim.games.registry import equivalent_parts, game_settings
from tests.games.rocket.adapters.test_rlgym2 import THEIRS

MINE = """
import time
import numpy as np
from rlgym.rocket_league.obs_builders import DefaultObs
from rlgym.rocket_league.reward_functions import CombinedReward, GoalReward, TouchReward
from rlgym.rocket_league.action_parsers import LookupTableAction, RepeatAction

obs = DefaultObs(zero_padding=2, pos_coef=np.array([1 / 4096, 1 / 6000, 1 / 2044]), boost_coef=1)
parser = RepeatAction(LookupTableAction())
both = CombinedReward((GoalReward(), 10), (TouchReward(), 0.5))

def never(state):
    return state.cars.boost * 0

def high_touch(state):
    return state.touched & (state.ball.position[:, None, 2] > 100)
"""
SETTINGS = """
[game]
observation = "mine:obs"
actions = "mine:parser"
rewards = { "mine:both" = 1, "mine:never" = 1, "mine:high_touch" = 1 }
[policy]
actor = [8]
critic = [8]
[workers]
seats = 8
"""


def test_check_ranks_parts_and_names_the_built_in_ones_with_the_same_numbers(cli):
    Path("mine.py").write_text(MINE)
    Path("mine.toml").write_text(SETTINGS)
    _, table, _, advice = cli("check", "mine.toml", "--seconds", 0).out.split("\n\n")
    costs = [float(line.split()[-1]) for line in table.splitlines()[1:]]
    assert costs == sorted(costs, reverse=True) and len(costs) >= 6
    found = tomllib.loads("\n".join(line for line in advice.splitlines() if " = " in line))
    assert found.pop("observation") == {
        "name": "default",
        "team_size": 2,
        "pos_coef": pytest.approx([1 / 4096, 1 / 6000, 1 / 2044], rel=1e-4),
        "boost_coef": pytest.approx(1, rel=1e-4),
    }
    assert found == {"actions": "table90", "rewards": {"goal": 10, "touch": 0.5}}


def test_a_parser_that_reads_the_state_is_no_table():
    part = f"{THEIRS}:environment"
    assert equivalent_parts(game_settings({"actions": part})) == {}
