from pathlib import Path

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


def test_check_ranks_parts_by_cost(cli):
    Path("mine.py").write_text(MINE)
    Path("mine.toml").write_text(SETTINGS)
    _, table, _ = cli("check", "mine.toml", "--seconds", 0).out.split("\n\n")
    costs = [float(line.split()[-1]) for line in table.splitlines()[1:]]
    assert costs == sorted(costs, reverse=True) and len(costs) >= 6
