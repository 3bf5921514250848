"""A policy that was trained on the user's own Rocket League environment, outside it."""

import json
from pathlib import Path

import numpy as np
import pytest

import scrim
from scrim import UserError
from scrim.games.adapters.environments import make_env
from scrim.games.adapters.settings import AdapterSettings
from scrim.games.registry import built_in, open_game
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.report.scouting import Scout
from scrim.storage.bundle import Bundle
from scrim.usercode.imports import require_not_installed
from tests.games.adapters.scripts import RLGYM, WRAPPER, write
from tests.games.adapters.test_environments import TINY
from tests.running import SMALL, UPDATE, metrics

SCRIPT = """
from functools import partial

class Halved(DefaultObs):
    def build_obs(self, *arguments):
        return {agent: seen / 2 for agent, seen in super().build_obs(*arguments).items()}

def own(skip): return RLGymV2GymWrapper(plain(builder=Halved(zero_padding=1), repeats=skip))

class Whole(RLGymV2GymWrapper):
    def __init__(self):
        super().__init__(plain())

bound = partial(own, 8)
"""
OWN = {"env": "mine:own", "options": {"skip": 12}}
FEW = TINY | {"workers.seats": 4}


def trained(out, game):
    write(RLGYM, WRAPPER, SCRIPT)
    scrim.train({"game": game}, out, steps=1, settings=FEW)
    return out


def game_of(run):
    return Bundle.load(Path(run, "policy.safetensors"), "policy").metadata["game"]


def test_it_meets_built_in_players_and_sees_as_it_did(cli):
    player = resolve_player(trained("own", OWN))
    for others, mode in (("random", "all"), ("chaser", "1v1"), ("ace", "1v1")):
        config = MatchConfig.choose([player, resolve_player(others)], None, 2, "auto", 0.0)
        assert config.mode == mode
    assert (config.game.tick_skip, config.game.action_delay) == (12, 1)
    game = open_game(player.in_built_in_game().policy.game)
    seen = game.observe(game.full_games("1v1", 1, seed=0))
    due = list(make_env(OWN["env"], OWN["options"]).reset(0).values())
    np.testing.assert_allclose(seen[:, :52], np.array(due)[:, :52], atol=1e-3)  # not the cars
    result = json.loads(cli("match", "chaser", "own", "--points", 2, "--json").out)
    assert result["points"] == 2
    assert Scout("own", "chaser", None, None, "auto").players[0].policy.game.tick_skip == 12
    assert "cannot play 2v2" in cli("match", "own", "chaser", "--mode", "2v2", code=2).err


@pytest.mark.parametrize("env", ["mine:Whole", "mine:bound"])
def test_a_class_or_a_partial_serves_as_a_function_does(env):
    write(RLGYM, WRAPPER, SCRIPT)
    require_not_installed(env)
    game = open_game(built_in(AdapterSettings(env=env)))
    assert (game.observation_space.size, game.actions.choices) == (92, (90,))


def test_it_teaches_and_is_an_opponent_in_the_built_in_game(run):
    trained("own", OWN)
    named = {"ppo.teachers": {"own": {"weight": 1}}, "league.opponents": {"own": 0.5}}
    scrim.train("starter", run, steps=2 * UPDATE, settings=SMALL | named | {"workers.seats": 4})
    assert any(
        value > 0 for key, value in metrics(run)[-1].items() if "teacher" in key and "kl" in key
    )
    with pytest.raises(UserError, match=r"no player chaser.*scrim match"):
        scrim.train({"game": OWN}, "other", settings=FEW | {"league.opponents": {"chaser": 0.5}})


def test_it_starts_a_built_in_run_that_resumes(run):
    before = scrim.load_policy(trained("own", OWN))
    frozen = {k: v for k, v in FEW.items() if "policy." not in k} | {"ppo.actor_lr": 1e-12}
    for updates in (2, 3):
        scrim.train("starter", run, start_from="own", steps=updates * UPDATE, settings=frozen)
        game = game_of(run)
        assert (game["name"], game["actions"]["name"], game["tick_skip"]) == (
            "rocket",
            "mine:own",
            12,
        )
    after = scrim.load_policy(run)
    assert after.steps > before.steps
    np.testing.assert_allclose(
        *(policy.bundle().arrays["actor/output.weight"] for policy in (before, after)), atol=1e-6
    )


def test_built_in_parts_take_over_only_where_they_give_the_same_numbers():
    trained("plain", {"env": "mine:plain"})
    same = {"game": {"observation": {"name": "default"}}}
    scrim.train(same, "same", start_from="plain", steps=2 * UPDATE, settings=FEW)
    assert (game_of("same")["observation"]["name"], game_of("same")["actions"]) == (
        "default",
        "table90",
    )
    other = {"game": {"observation": {"name": "default", "boost_coef": 1}}}
    with pytest.raises(UserError, match=r"trained with .mine:plain"):
        scrim.train(other, "other", start_from="plain", steps=2 * UPDATE, settings=FEW)
