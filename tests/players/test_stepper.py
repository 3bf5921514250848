"""A user's scripted class hears when its matches begin anew."""

from pathlib import Path

import numpy as np
import pytest

from scrim.games.adapters.settings import AdapterSettings
from scrim.games.registry import open_game
from scrim.games.rocket.settings import RocketSettings
from scrim.games.tanks.settings import TankSettings
from scrim.players.stepper import Stepper
from scrim.usercode.imports import load, look_in
from scrim.viewer.live.match import ONLY_MATCH
from tests.running import train
from tests.viewer.matches import set_up, versus

CODE = """
import numpy as np

heard = []


class Driver:
    begun = False

    def reset(self, seen, which):
        heard.append(which.tolist())
        self.begun = self.begun | which  # which fails if batches of two sizes share an instance

    def __call__(self, state):
        assert len(self.begun) == len(state)
        return np.zeros_like(state.cars.controls)


class Gunner(Driver):
    def __call__(self, seen):
        assert len(self.begun) == len(seen)
        return np.zeros((len(seen), 5))


class Range:
    teams, actions = [0, 1], {"floats": 5}

    def __init__(self, count, rng):
        self.count = count

    def reset(self, which):
        pass

    def observe(self):
        return np.zeros((self.count, 2, 3), np.float32)

    def step(self, actions):
        return 0, False, False
"""


@pytest.fixture
def heard():
    Path("mine.py").write_text(CODE, "utf-8")
    look_in(Path.cwd())
    return load("mine:heard")


@pytest.mark.parametrize("name", ["rocket", "tanks", "adapter"])
def test_a_script_hears_of_its_own_matches_once_each_time_they_begin(heard, name):
    settings = {
        "rocket": RocketSettings(),
        "tanks": TankSettings(),
        "adapter": AdapterSettings(env="mine:Range"),
    }
    game, rows = open_game(settings[name]), 1 if name == "rocket" else 2
    player = game.own_bot("mine:Driver" if name == "rocket" else "mine:Gunner")
    for count in (3, 4):
        stepper = Stepper(matches := game.episodes(next(iter(game.modes)), count, 0, 0))
        for match in (0, 1):
            stepper.seat(match, ["mine", "nobody"])
        stepper.play({"mine": player}, 2 * player.tick_skip)
        matches.reset(np.arange(count) > 0, 0)
        stepper.play({"mine": player}, 2 * player.tick_skip)
        due = [np.arange(count) < 2, np.arange(count) == 1]
        assert heard == [which.repeat(rows).tolist() for which in due]
        heard.clear()


def test_it_hears_in_a_match(heard, cli):
    cli("match", "mine:Driver", "idle", "--points", 2)
    assert heard[-1] == [True, True]


def test_it_hears_in_the_viewer(heard):
    live = set_up(versus("mine:Driver", "idle")).live
    heard.clear()
    for _ in range(2):
        live.tick()
        live.tick()
        live.matches.reset(ONLY_MATCH, 0)
    assert heard == [[True], [True]]


def test_it_hears_in_training(run):
    logged = "open('heard', 'a').write(f'{len(which)} ')"
    Path("mine.py").write_text(CODE.replace("heard.append(which.tolist())", logged), "utf-8")
    settings = {"league.opponents.mine:Driver": 0.5, "game.endings.time_limit_seconds": 0.2}
    train(run, 1, settings | {"league.evaluation_share": 0})
    assert len([size for size in Path("heard").read_text().split() if size != "3"]) > 2
