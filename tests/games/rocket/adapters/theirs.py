"""Parts as RLGym 2's users write them."""

import numpy as np
from rlgym.api import RewardFunction, RLGym, SharedInfoProvider, StateMutator
from rlgym.rocket_league.action_parsers import LookupTableAction, RepeatAction
from rlgym.rocket_league.done_conditions import GoalCondition, TimeoutCondition
from rlgym.rocket_league.obs_builders import DefaultObs
from rlgym.rocket_league.sim import RocketSimEngine
from rlgym.rocket_league.state_mutators import FixedTeamSizeMutator, KickoffMutator, MutatorSequence
from rlgym_tools.rocket_league.action_parsers.delayed_action import DelayedAction
from rlgym_tools.rocket_league.state_mutators.config_mutator import ConfigMutator
from rlgym_tools.rocket_league.state_mutators.game_mutator import GameMutator
from rlgym_tools.rocket_league.state_mutators.hitbox_mutator import HitboxMutator
from rlgym_tools.rocket_league.state_mutators.variable_team_size_mutator import (
    VariableTeamSizeMutator,
)


class Steps(SharedInfoProvider):
    def create(self, shared_info):
        return shared_info | {"steps": 0}

    def set_state(self, agents, initial_state, shared_info):
        return shared_info

    def step(self, agents, state, shared_info):
        return shared_info | {"steps": shared_info["steps"] + 1}


class NeverSlow(LookupTableAction):
    def reset(self, agents, initial_state, shared_info):
        shared_info["last"] = dict.fromkeys(agents, np.zeros(8))

    def parse_actions(self, actions, state, shared_info):
        parsed = {k: v.flatten() for k, v in super().parse_actions(actions, state, {}).items()}
        for agent, controls in parsed.items():
            if np.linalg.norm(state.cars[agent].physics.linear_velocity) < 300:
                controls[[0, 5, 7]] = 1, 0, 0
        shared_info["last"] = parsed
        return parsed


class WithLastAction(DefaultObs):
    def build_obs(self, agents, state, shared_info):
        shared_info["built"] = shared_info["steps"]
        seen = super().build_obs(agents, state, shared_info)
        return {k: np.r_[v, shared_info["last"][k], shared_info["steps"]] for k, v in seen.items()}


class Shared(RewardFunction):
    def __init__(self, key="drill"):
        self.key = key

    def reset(self, agents, initial_state, shared_info):
        pass

    def get_rewards(self, agents, state, is_terminated, is_truncated, shared_info):
        value = shared_info[self.key]
        return dict.fromkeys(agents, getattr(value, "game_timer_seconds", value))


class Drill(KickoffMutator):
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def apply(self, state, shared_info):
        super().apply(state, shared_info)
        shared_info["drill"] = state.ball.position[0] = self.rng.integers(100, 2000)


class Apart(StateMutator):
    def apply(self, state, shared_info):
        KickoffMutator().apply(state, shared_info)
        for car in state.cars.values():
            car.physics.position = np.array([0, 3000 if car.is_orange else -3000, 17], np.float32)
            car.physics.euler_angles = np.zeros(3, np.float32)


def environment(late=0):
    parser = RepeatAction(NeverSlow(), repeats=8)
    return RLGym(
        state_mutator=MutatorSequence(
            FixedTeamSizeMutator(1, 1), Apart(), HitboxMutator("merc"), ConfigMutator(0.5, 2)
        ),
        obs_builder=WithLastAction(zero_padding=None),
        action_parser=DelayedAction(parser, late) if late else parser,
        reward_fn=Shared("built"),
        termination_cond=GoalCondition(),
        truncation_cond=TimeoutCondition(2),
        transition_engine=RocketSimEngine(),
        shared_info_provider=Steps(),
    )


drill = Drill()
any_teams = MutatorSequence(VariableTeamSizeMutator({(1, 1): 1, (2, 1): 1}), GameMutator(100))
repeated = RepeatAction(LookupTableAction(), repeats=4)


class Alone(KickoffMutator):
    def apply(self, state, shared_info):
        super().apply(state, shared_info)
        state.cars = {agent: car for agent, car in state.cars.items() if car.is_blue}
