import importlib
import json
import random
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import scrim
from scrim import UserError
from scrim.games.adapters.game import AdapterGame
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.adapters.spaces import read_actions, read_observation
from scrim.models.actor_critic import ModelSpec
from scrim.models.settings import PolicySettings
from scrim.usercode.imports import look_in
from tests.running import SMALL, metrics
from tests.toy import Rota, toy_collector

EXAMPLE = Path(__file__).parents[3] / "examples" / "rlgym_env" / "stock.toml"
TINY = {key: value for key, value in SMALL.items() if not key.startswith("game.")}


def segment_of(env, length, count=2, **settings):
    game = AdapterGame(AdapterSettings(env=env, **settings))
    actor, _ = ModelSpec.of(PolicySettings(actor=[8]), game).networks(0)
    matches = game.episodes("all", count, 0, 0)
    lineups = Rota(("bot",) * len(matches.teams))
    collector = toy_collector(game, None, actor, lineups, length=length, matches=matches)
    return game, collector.collect(0)["bot"]


def test_agents_that_come_and_go_keep_their_own_steps():
    game, segment = segment_of("tests.games.adapters.relay:Relay", length=14)
    assert game.teams("all").tolist() == [0, 0, 1, 1]
    who, age, _ = segment.observations.T
    assert np.bincount(who.astype(int)).tolist() == [4 * life for life in (3, 5, 7, 2)]
    assert segment.rewards.tolist() == (10 * who + age + 1).tolist()
    ended, cut = segment.terminated[segment.valid], segment.bootstrap[segment.valid]
    assert set(zip(who[ended], age[ended], strict=True)) == {(0, 2), (1, 4)}
    assert set(zip(who[cut], age[cut], strict=True)) == {(2, 6), (3, 1)}
    assert segment.last_observations.tolist() == (segment.observations[cut] + [0, 1, 1]).tolist()


def test_a_stock_environment_gives_the_steps_that_it_gives_alone(shared, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr(random, "shuffle", lambda places: None)
    look_in(shared / "bench")
    _, segment = segment_of("reference_env:make_env", length=20, count=1)
    env = importlib.import_module("reference_env").make_env()
    seen = env.reset()
    for step in range(20):
        rows = slice(2 * step, 2 * step + 2)
        np.testing.assert_allclose(segment.observations[rows], list(seen.values()), atol=1e-4)
        seen, rewards, *_ = env.step(dict(zip(seen, segment.actions[rows, None], strict=True)))
        np.testing.assert_allclose(segment.rewards[rows], list(rewards.values()), atol=1e-4)


def test_rlgym_tools_parts_with_varying_teams_train_in_a_league(cli, run):
    changes = {"game.options.no_touch_seconds": 0.3, "league.past_share": 0.5}
    scrim.train(EXAMPLE, run, steps=600, settings=TINY | changes)
    assert any("versus/pool" in line for line in metrics(run))
    assert {line["mode_steps/all"] % 128 for line in metrics(run)} != {0}  # some seats were empty
    assert json.loads(cli("match", run, "random", "--games", 2, "--json").out)["draws"] == 2


def test_one_of_pettingzoos_own_learns_to_beat_a_habit(run):
    Path("habits.py").write_text("def rock(seen): return [0] * len(seen)")
    tables = {
        "game": {"env": "pettingzoo.classic.rps_v2:parallel_env", "options": {"max_cycles": 3}},
        "ppo": {"actor_lr": 0.03, "gamma": 0},
        "league": {"opponents": {"habits:rock": 1}, "past_share": 0},
    }
    scrim.train(tables, run, steps=1500, settings=TINY)
    assert scrim.match(run, "habits:rock", games=4)["wins"] == [4, 0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def make(): return 3", "gave a int, and not an RLGym"),
        ("def make():\n    raise OSError('no meshes')", r"no meshes\n.*mine.py, line 2"),
    ],
)
def test_what_is_no_environment_is_refused(run, source, message):
    Path("mine.py").write_text(source)
    with pytest.raises(UserError, match=message):
        scrim.train("starter", run, settings={"game.env": "mine:make"})
    assert not run.exists()


@pytest.mark.parametrize(
    ("space", "action", "given"),
    [
        (spaces.Discrete(3, start=-1), 0, -1),
        (spaces.MultiDiscrete([3, 2]), [2, 1], [2, 1]),
        (spaces.MultiBinary(2), [0, 1], [0, 1]),
        (spaces.Box(0, 10, (2,)), [-1.0, 0.5], [0, 7.5]),
        (("discrete", 90), 7, [7]),
        (("continuous", 2), [0.5, 1.0], [0.5, 1]),
    ],
)
def test_action_spaces(space, action, given):
    actions, convert = read_actions(space)
    assert np.shape(action) == actions.shape
    assert np.asarray(convert(np.array(action))).tolist() == given


def test_only_an_image_stays_bytes():
    image, board = np.full((2, 2, 3), 255, np.uint8), np.ones((2, 2, 3), np.uint8)
    space = spaces.Dict(view=spaces.Box(0, 255, (2, 2, 3), np.uint8), turn=spaces.Discrete(2))
    assert read_observation(image, space["view"])["observation"].dtype == np.uint8
    assert read_observation(board, spaces.MultiBinary(12))["observation"].dtype == np.float32
    both = read_observation({"view": image, "turn": 1}, space)
    assert (both["view"].max(), both["turn"].tolist()) == (1, [0, 1])


@pytest.mark.parametrize(
    "bounds", [(2, np.inf), (-np.inf, np.inf), (-np.inf, 0), (0, np.finfo(np.float32).max)]
)
def test_an_action_space_without_bounds_is_refused(bounds):
    box = spaces.Box(*bounds, (2,))
    for space in (box, spaces.Dict(aim=box, fire=spaces.Discrete(2))):
        with pytest.raises(ValueError, match="finite low and high"):
            read_actions(space)


def test_every_whole_number_of_a_box_can_be_chosen():
    _, convert = read_actions(spaces.Box(-2, 2, (3,), np.int64))
    assert convert(np.array([-0.9, 0.3, 0.9])).tolist() == [-2, 1, 2]
