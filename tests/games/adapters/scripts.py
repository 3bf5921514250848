"""Users' training scripts, as text. Each test writes its own, in its own folder."""

from pathlib import Path

RLGYM = """
import numpy as np
from rlgym.api import RewardFunction, RLGym
from rlgym.rocket_league.action_parsers import LookupTableAction, RepeatAction
from rlgym.rocket_league.done_conditions import GoalCondition, TimeoutCondition
from rlgym.rocket_league.obs_builders import DefaultObs
from rlgym.rocket_league.reward_functions import CombinedReward, TouchReward
from rlgym.rocket_league.sim import RocketSimEngine
from rlgym.rocket_league.state_mutators import FixedTeamSizeMutator, KickoffMutator, MutatorSequence

def plain(reward=None, builder=None, repeats=8, delay=True):
    return RLGym(
        MutatorSequence(FixedTeamSizeMutator(1, 1), KickoffMutator()),
        builder or DefaultObs(zero_padding=1),
        RepeatAction(LookupTableAction(), repeats=repeats),
        CombinedReward((reward or TouchReward(), 1)),
        RocketSimEngine(delay),
        termination_cond=GoalCondition(),
        truncation_cond=TimeoutCondition(1),
    )
"""
# The outward shape of rlgym-ppo's class, which cannot be installed from an index.
WRAPPER = """
from gymnasium.spaces import Discrete

class RLGymV2GymWrapper:
    action_space = Discrete(90)

    def __init__(self, env):
        print("a warning for every copy")
        self.rlgym_env = env

    def reset(self):
        return np.array(list(self.rlgym_env.reset().values()))

    def step(self, actions):
        env = self.rlgym_env
        seen, *rest = (list(by.values()) for by in env.step(dict(zip(env.agents, actions))))
        return np.array(seen), rest[0], any(rest[1]), any(rest[2]), {}
"""


def write(*pieces, name="mine.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(pieces))
