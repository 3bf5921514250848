import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import scrim
from scrim.games.registry import game_settings, open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.modifiers import Modifiers
from scrim.players.names import split
from scrim.players.resolve import policy_file, resolve_player
from scrim.players.series import Series
from scrim.search.planner import DEFAULT_BUDGET
from scrim.storage.pool import Pool
from tests.export.exporting import saved_policy
from tests.running import UPDATE, checkpoints, train

GAME = open_game(game_settings({}))


@pytest.mark.parametrize(
    ("spec", "name", "modifiers"),
    [
        (" ace + Search + KICKOFF ", "ace", Modifiers(DEFAULT_BUDGET, True)),
        ("ace+search=1e+2+temperature=0.5", "ace", Modifiers(100, False, 0.5)),
        ("my_bots:wall+kickoff", "my_bots:wall", Modifiers(kickoff=True)),
        ("a+search", "a+search", Modifiers()),
        ("a+search+kickoff", "a+search", Modifiers(kickoff=True)),
        ("a+search@best+search=8", "a+search@best", Modifiers(8)),
        ("nexto:a+search+search=8", "nexto:a+search", Modifiers(8)),
        ("c++/missing+kickoff", "c++/missing", Modifiers(kickoff=True)),
    ],
)
def test_a_path_with_a_plus_comes_before_a_modifier(spec, name, modifiers):
    Path("a+search").mkdir()
    Path("a").mkdir()
    assert split(spec) == (name, modifiers)
    assert Modifiers.parse(str(modifiers)) == modifiers


@pytest.mark.parametrize(
    ("player", "game", "cause"),
    [
        ("ace+serach", None, "Did you mean search"),
        ("ace+search+search=9", None, "given twice"),
        ("ace+search=1", None, "from 4 to"),
        ("ace+search=lots", None, "+search=lots"),
        ("ace+kickoff=2", None, "takes no value"),
        ("ace+temperature", None, "needs a value"),
        ("ace+temperature=-1", None, "0 or more"),
        ("chaser+search", None, "a script has no"),
        ("chaser+temperature=1", None, "is a script"),
        ("+search", {"actions": "continuous"}, "continuous"),
        ("+search", {"observation": "rlgym.rocket_league.obs_builders:DefaultObs"}, "RLGym's"),
        ("+search", {"name": "tanks"}, "cannot be copied"),
        ("+kickoff", {"name": "tanks"}, "only the built-in Rocket League"),
    ],
)
def test_what_a_player_cannot_do_is_refused_with_the_reason(cli, player, game, cause):
    if game:
        saved_policy(game)
    assert cause in cli("match", "policy.safetensors" * bool(game) + player, "idle", code=2).err


def test_a_temperature_is_one_players_own():
    def box(a, b, **options):
        return scrim.match(a, b, starts="shot", points=2, **options)["box"]

    assert box("ace+temperature=0", "ace+temperature=0", temperature=3) == box("ace", "ace")
    assert box("ace+temperature=3", "ace") == box("ace", "ace+temperature=0", temperature=3)
    assert box("ace+temperature=3", "ace") != box("ace", "ace")


@pytest.mark.parametrize("mode", ["1v1", "3v3"])
def test_the_scripted_kickoff_gets_to_the_ball_first_and_hands_over(mode):
    players = (resolve_player(name).player(GAME, 0.0, 0) for name in ("idle+kickoff", "chaser"))
    series = Series(matches := GAME.full_games(mode, 10, seed=0), *players)
    first = np.zeros(10, int)
    for _ in range(45):
        series.step()
        touched = matches.state.cars.contacts > 0
        ours, theirs = ((touched & own).any(axis=1) for own in (series.firsts, ~series.firsts))
        first = np.where(first, first, ours + 2 * theirs)
    assert (first % 2 == 1).all() and (first == 1).sum() >= 8
    assert not matches.state.cars.controls[series.firsts].any()


def test_a_runs_policies_search_with_their_own_critic(run):
    settings = {"game.critic_extras": ["opponent"], "league.yardsticks": ["idle"]}
    train(run, 3, settings | {"league.points": 2, "league.points_every_seconds": 1e-3})
    older = scrim.load_policy(run)
    for name in (f"{run}", f"{run}@best", f"{run}@{3 * UPDATE}", "older"):
        if name == "older":  # its file has no critic, but the checkpoint beside it has
            replace(older, critic=None).bundle().save(policy_file(name := str(run)), "policy")
        loaded = resolve_player(f"{name}+search=8")
        loaded.try_out(older.game, "1v1")
        assert not loaded.borrows_critic and loaded.critics_policy.critic.extras == ["opponent"]
    shutil.copy(policy_file(run), "bare.safetensors")
    assert resolve_player("bare.safetensors+search").borrows_critic


def test_a_yardstick_keeps_its_modifiers_in_the_pool(run):
    train(run, 1, {"league.yardsticks": ["ace+search=8+kickoff", "ace"], "league.points": 0})
    pool = Pool(run / "pool")
    members = [pool.named(spec) for spec in ("ace+search=8+kickoff", "ace")]
    searching, plain = (LoadedPlayer.load(pool.file(own.name), own.name) for own in members)
    assert searching.modifiers == Modifiers(8, True) and not searching.borrows_critic
    assert not plain.modifiers and not plain.policy.critic


def test_steps_name_a_checkpoint_and_a_tournament_takes_them_all(cli, run):
    for updates in (1, 2, 3):
        train(run, updates)
    counts = sorted({int(path.stem.split("-")[1]) for path in checkpoints(run)})
    assert scrim.load_policy(f"{run}@2.5e2").steps == 2 * UPDATE
    assert scrim.load_policy(f"{run}@bot@{UPDATE}").steps == UPDATE
    assert f"{3 * UPDATE}." in cli("match", f"{run}@1e6", "idle", code=2).err
    brief = ["--starts", "goalie", "--points", 2, "--json"]
    result = json.loads(cli("tournament", f"{run}@checkpoints+kickoff", *brief).out)
    assert result["players"] == [f"{run}@{steps}+kickoff" for steps in counts]
