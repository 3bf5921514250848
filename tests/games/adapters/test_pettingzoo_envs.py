import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple
from pettingzoo import ParallelEnv

import scrim
from scrim import UserError
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.registry import open_game
from tests.games.adapters.test_environments import TINY, segment_of

TOY = "tests.games.adapters.test_pettingzoo_envs:Toy"
TICTACTOE = {"env": "pettingzoo:make", "options": {"env_type": "aec", "id": "classic/tictactoe-v3"}}
THREE, FOUR = Box(-1, 1, (3,)), Discrete(4)
SPACES = {  # each agent's observations, and then its actions
    "plain": ([THREE] * 2, [FOUR] * 2),
    "tuple observations": ([Tuple((FOUR, THREE))] * 2, [FOUR] * 2),
    "unequal observations": ([THREE, Box(-1, 1, (5,))], [FOUR] * 2),
    "unlike observations": ([THREE, Dict(a=FOUR, b=THREE)], [FOUR] * 2),
    "tuple actions": ([THREE] * 2, [Tuple((Discrete(3), Discrete(2, start=5)))] * 2),
    "dict actions": ([THREE] * 2, [Dict(aim=Box(0, 1, (2,)), push=Box(0, 9, (1,)))] * 2),
    "mixed actions": ([THREE] * 2, [Dict(aim=Box(2, 3, (2,)), fire=Tuple((FOUR,)))] * 2),
    "unequal choices": ([THREE] * 2, [Discrete(2), MultiDiscrete([5, 3])]),
    "unequal floats": ([THREE] * 2, [Box(0, 1, (1,)), THREE]),
    "choices and floats": ([THREE] * 2, [FOUR, THREE]),
}


class Toy(ParallelEnv):
    """It fails on an action outside its spaces. From step `masked` on, odd ones are forbidden."""

    possible_agents = ["knight_0", "archer_0"]

    def __init__(self, kind="plain", masked=99):
        self.sights, self.moves = (
            dict(zip(self.possible_agents, own, strict=True)) for own in SPACES[kind]
        )
        self.masked = masked

    def observation_space(self, agent):
        return self.sights[agent]

    def action_space(self, agent):
        return self.moves[agent]

    def look(self):
        info = {"action_mask": np.array([1, 0, 1, 0], np.int8)} if self.age >= self.masked else {}
        return {a: s.sample() for a, s in self.sights.items()}, dict.fromkeys(self.sights, info)

    def reset(self, seed=None, options=None):
        self.agents, self.age = list(self.possible_agents), 0
        return self.look()

    def step(self, actions):
        for agent, action in actions.items():
            assert self.moves[agent].contains(action)
            assert self.age < self.masked or action % 2 == 0
        self.age += 1
        self.agents = self.agents if self.age < 5 else []
        seen, infos = self.look()
        return seen, dict.fromkeys(seen, 1), dict.fromkeys(seen, not self.agents), {}, infos


@pytest.mark.parametrize("kind", SPACES)
def test_every_action_is_in_its_agents_space(kind):
    _, segment = segment_of(TOY, length=12, options={"kind": kind})
    assert segment.rewards.tolist() == [1] * 48


def test_unequal_observations_are_padded_and_say_whose_they_are():
    game, segment = segment_of(TOY, length=1, count=1, options={"kind": "unequal observations"})
    seen = game.observation_space.split(segment.observations)
    assert (seen["observation"] != 0).sum(axis=1).tolist() == [3, 5]
    assert seen["role"].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("masked", [0, 1])
def test_a_mask_in_the_infos_is_obeyed(masked):
    _, segment = segment_of(TOY, length=20, options={"masked": masked})
    assert set(segment.actions[segment.observations[:, -1] == 0].tolist()) == {0, 2}


def test_a_mask_that_comes_too_late_is_refused():
    with pytest.raises(UserError, match="gave none at the start"):
        segment_of(TOY, length=5, options={"masked": 3})


@pytest.mark.parametrize(
    ("sides", "teams"),
    [
        (None, [0, 1]),
        (1, [0, 0]),
        ([["archer", "knight_0"]], [0, 0]),
        ([["archer"], ["knight"]], [0, 1]),
    ],
)
def test_a_setting_names_the_sides(sides, teams):
    game = open_game(AdapterSettings(env=TOY, sides=sides))
    assert game.teams("all").tolist() == teams
    assert ("game.sides" in game.describe()) == (sides is None)


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ([["archer"], ["wizard"]], "names wizard. Its agents are knight_0, archer_0"),
        ([["archer"]], "leaves out knight_0"),
        ([["archer"], ["archer"]], "on both sides"),
        (3, "expected 1, or"),
    ],
)
def test_sides_that_do_not_fit_are_refused(run, sides, message):
    with pytest.raises(UserError, match=message):
        scrim.train({"game": {"env": TOY, "sides": sides}}, run, settings=TINY)


def test_a_game_of_turns_is_learned(run):
    tables = {"game": TICTACTOE, "ppo": {"actor_lr": 0.01, "critic_lr": 0.01}}
    scrim.train(tables, run, steps=5000, settings=TINY | {"policy.actor": [32], "seed": 1})
    wins, losses = scrim.match(run, "random", games=60)["wins"]
    assert wins > 2 * losses
