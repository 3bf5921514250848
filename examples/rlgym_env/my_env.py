"""An ordinary RLGym v2 environment, of 1v1 and 2v2. It knows nothing of Scrim.

It needs: pip install rlgym-tools
"""

from rlgym.api import RLGym
from rlgym.rocket_league.action_parsers import LookupTableAction, RepeatAction
from rlgym.rocket_league.done_conditions import GoalCondition, NoTouchTimeoutCondition
from rlgym.rocket_league.reward_functions import CombinedReward, GoalReward
from rlgym.rocket_league.sim import RocketSimEngine
from rlgym.rocket_league.state_mutators import KickoffMutator, MutatorSequence
from rlgym_tools.rocket_league.obs_builders.relative_default_obs import RelativeDefaultObs
from rlgym_tools.rocket_league.reward_functions.advanced_touch_reward import AdvancedTouchReward
from rlgym_tools.rocket_league.reward_functions.velocity_player_to_ball_reward import (
    VelocityPlayerToBallReward,
)
from rlgym_tools.rocket_league.state_mutators.variable_team_size_mutator import (
    VariableTeamSizeMutator,
)


def make_env(no_touch_seconds: float = 10) -> RLGym:
    teams = VariableTeamSizeMutator({(1, 1): 0.6, (2, 2): 0.4})
    rewards = (GoalReward(), 10), (AdvancedTouchReward(), 1), (VelocityPlayerToBallReward(), 1)
    return RLGym(
        state_mutator=MutatorSequence(teams, KickoffMutator()),
        obs_builder=RelativeDefaultObs(zero_padding=2),
        action_parser=RepeatAction(LookupTableAction(), repeats=8),
        reward_fn=CombinedReward(*rewards),
        termination_cond=GoalCondition(),
        truncation_cond=NoTouchTimeoutCondition(no_touch_seconds),
        transition_engine=RocketSimEngine(),
    )
