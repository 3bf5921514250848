import ast
import shutil
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rlbot import flat
from rlbot.config import load_player_config

from scrim.export.rlbot.driver import open_model
from scrim.export.sources import _with_dependencies, installed_modules
from scrim.games.registry import open_game
from scrim.games.rocket.observer import Observer
from scrim.players.loaded import closing
from scrim.players.resolve import resolve_player
from scrim.players.stepper import Stepper
from tests.export.exporting import export, saved_policy
from tests.export.rlbot.stadium import Stadium, bot_process

# Runs a script that can import only the standard library, its own folder and its requirements.
BARE = """
import multiprocessing.spawn, runpy, sys
exec(guard := sys.argv[1])
plain = multiprocessing.spawn.get_command_line

def guarded(**options):
    *python, program, flag = plain(**options)
    return [*python, guard + program, flag]

multiprocessing.spawn.get_command_line = guarded
runpy.run_path(sys.argv[2], run_name="__main__")
"""
GUARD = """
import sys
from importlib.machinery import PathFinder
allowed = {*MODULES, *sys.stdlib_module_names}
site = [entry for entry in sys.path if entry.endswith("-packages")]
sys.path[:] = [".", *(entry for entry in sys.path if entry.startswith(sys.base_prefix))]
sys.path[:] = [entry for entry in sys.path if entry not in site]

class Required:
    def find_spec(name, path, target=None):
        return PathFinder.find_spec(name, site) if name in allowed else None

    def find_distributions(context):
        return PathFinder.find_distributions(type(context)(name=context.name, path=site))

sys.meta_path.append(Required)
from importlib.util import find_spec
assert not any(map(find_spec, ["torch", "scrim._native", "scrim.models"]))
assert bool(find_spec("RocketSim")) == ("RocketSim" in allowed)
"""
FILES = {
    "bot.py": """
import numpy as np
from scrim.rocket import unit
from senses.scale import SCALE

class Sight:
    def __init__(self, gain):
        self.gain = gain

    def reset(self, state, which):
        self.before = state.to_ball * 0

    def __call__(self, state):
        now, before = unit(state.to_ball) - state.cars.up, self.before
        self.before = now
        return self.gain * np.concatenate([now, before, state.cars.velocity / SCALE], axis=-1)

def network(shapes):
    from senses.network import Net
""",
    "senses/network.py": "from torch.nn import Linear as Net",
    "senses/__init__.py": "",
    "senses/scale.py": "from .speeds import TOP as SCALE",
    "senses/speeds.py": "import tomlkit\nTOP = 2300",
    "senses/unused.py": "import torch",
    "my_table.py": "import numpy\ndef table():\n    return numpy.load('data/rows.npy')",
}
OWN = {"observation": {"name": "bot:Sight", "gain": 20}, "actions": "my_table:table"}


@pytest.fixture
def own_files():
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("data").mkdir()
    rows = np.random.default_rng(0).uniform(-1, 1, (12, 8))
    rows[:, 5:] = rows[:, 5:] > 0.3
    np.save("data/rows.npy", rows)


def bare_python(folder):
    names = [line.replace("~", "=").split("=")[0] for line in lines(folder)]
    installed = {name.replace("_", "-") for name in _with_dependencies(names)}
    assert not installed & {"torch", "scrim-rl", "rocketsim"} - {*names}
    modules = [
        module
        for module, packages in installed_modules().items()
        if installed & {package.lower().replace("_", "-") for package in packages}
    ]
    return [sys.executable, "-I", "-c", BARE, GUARD.replace("MODULES", repr(modules))]


def lines(folder):
    return (folder / "requirements.txt").read_text().splitlines()


def play_beside_the_policy(folder, policy, mode, seat, order, ticks):
    """For each decision: whether the bot chose as the policy does on the simulator's own state."""
    game = open_game(policy.game)
    match = game.full_games(mode, 1, seed=1)
    stadium, agreed, chosen = Stadium(match, seat, order, drops=0.05, seed=0), [], set()
    due = began = None
    # A lost packet moves a decision, and with it the state that an observation remembers.
    observer = Observer(policy.game, game.controller)

    def ask(packet):
        nonlocal due, began
        answer = link.ask(packet)
        if packet.match_info.match_phase not in (flat.MatchPhase.Kickoff, flat.MatchPhase.Active):
            assert not any(answer)
            due = None
        elif due is None or match.age[0] >= due:
            if due is None:
                observer.reset(match.state, np.ones(1, bool))
            began = match.age[0] if due is None else began  # the first packet may be lost
            due = match.age[0] + game.tick_skip - (match.age[0] - began) % game.tick_skip
            best = game.controller.controls(policy.act(observer.build(match.state)[0, [seat]]))
            agreed.append(np.allclose(answer, best[0]))
            chosen.add(tuple(answer))
        return answer

    with bot_process(
        folder, int(match.teams[seat]), order.index(seat), bare_python(folder)
    ) as link:
        for _ in range(ticks):
            stadium.tick(ask)
    assert 0.92 < len(link.seconds) / ticks < 0.98 and len(chosen) > 3
    return agreed


def moved(folder, tmp_path_factory):
    return Path(shutil.move(folder, tmp_path_factory.mktemp("another pc ü")))


def test_a_copied_bot_plays_as_its_policy_does(cli, tmp_path_factory):
    game = {"modes": {"2v2": 1}, "tick_skip": 6, "action_masks": True, "hitbox": "dominus"}
    policy = saved_policy(game, normalise_observations=True)
    export(cli, "rlbot", "My 'Bot' ü")
    folder = moved("My 'Bot' ü", tmp_path_factory)
    assert "rlbot==2.0.0b56" in lines(folder)
    bot = load_player_config(folder / "bot.toml", 0).variety
    assert (bot.name, bot.loadout.car_id) == ("My 'Bot' ü", 403)
    agreed = play_beside_the_policy(folder, policy, "2v2", 3, [2, 0, 3, 1], 1500)
    assert np.mean(agreed) > 0.97  # a lost packet can put a timer off by a tick


def test_the_users_own_files_go_with_the_bot(cli, own_files, tmp_path_factory):
    policy = saved_policy(OWN)
    Path("out").mkdir()
    said = export(cli, "rlbot", "out", "--include", "data/rows.npy").out
    assert "senses/speeds.py" in said and "unused" not in said
    folder = moved("out", tmp_path_factory)
    assert any(line.startswith("tomlkit~=") for line in lines(folder))
    assert all(play_beside_the_policy(folder, policy, "1v1", 0, [1, 0], 600))


def test_a_stock_rlgym_observation_and_a_scripted_kickoff(cli, tmp_path_factory):
    policy = saved_policy({"observation": "rlgym.rocket_league.obs_builders:DefaultObs"})
    export(cli, "rlbot", "out", "--kickoff", "--temperature", "0.5")
    folder = moved("out", tmp_path_factory)
    match = open_game(policy.game).full_games("1v1", 1, seed=0)
    stadium = Stadium(match, 1, [0, 1], drops=0.05, seed=0)
    with bot_process(folder, 1, 1, bare_python(folder)) as link:
        while not match.state.cars.contacts.any():
            stadium.tick(link.ask)
    assert match.state.cars.contacts[0].nonzero()[0].tolist() == [1], "it beats the chaser to it"


def test_a_shared_bot_has_what_the_botpack_asks_for_and_plays_by_its_bot_toml(cli):
    policy = saved_policy({"modes": {"1v1": 1, "2v2": 1}})
    replace(policy, taught_by=frozenset({"nexto"})).bundle().save(
        Path("policy.safetensors"), "policy"
    )
    Path("car.toml").write_text("[blue_loadout]\ncar_id = 4284\nhat_id = 7", "utf-16")
    flags = ["--name", ' Zoë "2" ', "--author", "Me", "--link", "https://example.org"]
    assert "NOTICE" in export(cli, "rlbot", "out", *flags, "--loadout", "car.toml").out
    bot = load_player_config("out/bot.toml", 0).variety
    assert (bot.name, bot.loadout.car_id, bot.loadout.hat_id) == ('Zoë "2"', 4284, 7)
    details = tomllib.loads(Path("out/bot.toml").read_text("utf-8"))["details"]
    assert len(details) == 6 and all(details.values()) and details["tags"] == ["1v1", "teamplay"]
    assert Image.open("out/logo.png").getpixel((200, 150)) == (255, 255, 255)
    assert "CC BY-NC-SA" in Path("out/NOTICE.txt").read_text("utf-8")
    assert "CC BY-NC-SA" in details["description"], "the botpack hands out no NOTICE.txt"
    (project,) = tomllib.loads(Path("out/bob.toml").read_text())["config"]
    spec = Path("out", project["builder_config"]["entry_file"]).read_text("utf-8")
    data = ast.literal_eval(ast.parse(spec).body[0].value)
    assert ("policy.onnx", ".") in data and all(Path("out", file).is_file() for file, _ in data)

    game, places = open_game(policy.game), []
    for spec in ("out/bot.toml", "policy.safetensors"):
        with closing(resolve_player(spec, typed=True).player(game, 0.0, 0)) as player:
            (stepper := Stepper(games := game.full_games("1v1", 1, 0))).seat(0, ["-", "bot"])
            stepper.play({"bot": player}, 240)
        places.append(games.state.cars.vectors[0, 1])
    assert places[0][1].any() and abs(places[0] - places[1]).max() < 1


@pytest.mark.parametrize(
    ("flag", "value", "due"),
    [
        ("--loadout", "car.toml", "dominus hitbox"),
        ("--logo", "car.toml", "must be a PNG"),
        ("--name", "a\nb", "one line"),
        ("--taught-by", "ace", "nexto"),
    ],
)
def test_a_bad_profile_is_refused(cli, flag, value, due):
    saved_policy()
    Path("car.toml").write_text("[orange_loadout]\ncar_id = 403")
    assert due in export(cli, "rlbot", "out", flag, value, code=2).err
    assert not Path("out").exists()


def test_only_rocket_league_makes_a_bot(cli):
    saved_policy({"name": "tanks"})
    assert "--to onnx" in export(cli, "rlbot", "out", code=2).err


def test_a_bot_that_lacks_a_file_is_not_written(cli, own_files):
    saved_policy(OWN)
    error = export(cli, "rlbot", "new/out", code=2).err
    assert "--include" in error and "data/rows.npy" in error
    assert not any(Path("new").iterdir())


@pytest.mark.parametrize("library", ["torch", "heavy"])
def test_code_that_needs_pytorch_is_refused(cli, own_files, library):
    (record := Path("site/heavy-1.0.dist-info")).mkdir(parents=True)
    (record / "METADATA").write_text("Name: heavy\nVersion: 1.0\nRequires-Dist: Torch>=2\n")
    (record / "top_level.txt").write_text("heavy")
    sys.path.append(str(Path("site").resolve()))
    Path("senses/speeds.py").write_text(f"TOP = 1\nif not TOP:\n    import {library}")
    saved_policy(OWN)
    error = export(cli, "rlbot", "out", code=2).err
    assert "speeds.py needs" in error and "PyTorch" in error
    assert not Path("out").exists()


def test_a_bot_that_was_trained_with_drills_is_exported(cli):
    saved_policy({"drills": {"saves": 0.1}})
    export(cli, "rlbot", "bot")
    _, settings, space = open_model(Path("bot/policy.onnx"))
    assert open_game(settings).observation_space.size == space.size
