"""A PettingZoo environment whose agents come and go. Each sees its own id, age and the clock."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

LIVES = {"red_0": (0, 3), "red_1": (2, 7), "blue_0": (0, 7), "blue_1": (4, 6)}  # from, to


class Relay(ParallelEnv):
    possible_agents = list(LIVES)

    def observation_space(self, agent):
        return spaces.Box(0, 9, (3,))

    def action_space(self, agent):
        return spaces.Box(-5, 5, (1,))

    def reset(self, seed=None, options=None):
        self.clock, self.agents = 0, ["red_0", "blue_0"]
        return self.see(self.agents), {}

    def see(self, agents):
        ids = self.possible_agents.index
        return {a: np.array([ids(a), self.clock - LIVES[a][0], self.clock], "f") for a in agents}

    def step(self, actions):
        assert set(actions) == set(self.agents)
        assert all(self.action_space(agent).contains(a) for agent, a in actions.items())
        self.clock += 1
        self.agents = [agent for agent, (born, gone) in LIVES.items() if born <= self.clock < gone]
        seen = self.see({*actions, *self.agents})
        ended = {a: a not in self.agents and a.startswith("red") for a in seen}
        cut_off = {a: a not in self.agents and a.startswith("blue") for a in seen}
        return seen, {a: 10 * o[0] + o[1] for a, o in seen.items()}, ended, cut_off, {}
