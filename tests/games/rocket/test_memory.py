"""A user's observation class meets one batch, and its memory keeps its own player's time."""

from pathlib import Path

import numpy as np
import pytest

from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from tests.running import train

PARTS = """\
import numpy as np

class Decisions:
    count = 0

    def reset(self, state, which):
        self.count = np.where(which, 0, self.count)

    def __call__(self, state):
        self.count = self.count + 1
        return np.tile(self.count[:, None, None], (1, len(state.teams), 1))

shared = Decisions()

class OneBatch:
    shape = None

    def __call__(self, state):
        self.shape = self.shape or state.to_ball.shape
        assert self.shape == state.to_ball.shape
        return state.to_ball / 2300
"""


@pytest.fixture(autouse=True)
def parts(own_folders):
    Path("mine.py").write_text(PARTS)


@pytest.mark.parametrize("name", ["mine:Decisions", "mine:shared"])
@pytest.mark.parametrize("tick_skip", [3, 8, 12])
@pytest.mark.parametrize("looks", [(1,), (2,), (0, 0, 1)], ids=["once", "twice", "seldom"])
def test_a_memory_advances_once_for_each_decision_of_its_player(name, tick_skip, looks):
    """In matches that step by 8 ticks and begin at different times, as an opponent's do."""
    game = RocketLeague(RocketSettings(observation=name, tick_skip=tick_skip))
    batches = [game.episodes("1v1", 3, seed, 0) for seed in (0, 1)]
    for matches in batches:
        game.observe(matches)
    for step in range(12):
        for matches in batches:
            matches.step(8)
            last = np.arange(3) == step % 5
            expected = -(-matches.age // tick_skip) + 1  # the decisions before now, and this look
            if last.any():
                assert game.observe(matches, last)[0, 0] == expected[last]
                matches.reset(last, 0)
                expected[last] = 1
            for _ in range(looks[step % len(looks)]):
                assert game.observe(matches)[::2, 0].tolist() == expected.tolist()


def test_an_instance_meets_one_batch_alone(run):
    settings = {"game.modes": {"1v1": 1, "2v2": 1}, "game.endings.time_limit_seconds": 0.3}
    assert train(run, 3, settings | {"game.observation": "mine:OneBatch"})["updates"] >= 3
