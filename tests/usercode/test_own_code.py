"""A run owns its code."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import scrim
from scrim import UserError
from scrim.games.registry import game_settings, open_game
from scrim.storage.bundle import Bundle
from scrim.storage.folders import RunFolder
from scrim.usercode import copies, finder, imports
from scrim.usercode.snapshot import Snapshot
from tests.running import UPDATE, checkpoints, flags, metrics, wait_for, wait_for_updates

SETTINGS = """\
extends = "starter"
[game]
observation = "my_obs:sight"
rewards."my_reward:flat" = 1
"""
OBSERVATION = """\
import numpy as np

def sight(state):
    import kit.sizes
    return np.full((len(state), len(state.teams), kit.sizes.WIDTH), kit.sizes.VALUE)
"""
ENVIRONMENT = """\
import numpy as np

class Game:
    teams, actions = [0, 1], 2
    def __init__(self, count, rng): self.count = count
    def reset(self, which): pass
    def observe(self): return np.zeros((self.count, 2, {width}), np.float32)
    def step(self, actions): return actions, True, False
"""


def project(name, width=3, value=1, reward=1):
    (folder := Path(name, "kit")).mkdir(parents=True, exist_ok=True)
    (folder / "sizes.py").write_text(f"WIDTH, VALUE = {width}, {value}\n")
    Path(name, "my_obs.py").write_text(OBSERVATION)
    Path(name, "my_reward.py").write_text(f"def flat(s): return s.cars.boost * 0 + {reward}\n")
    Path(name, "mine.toml").write_text(SETTINGS)


@pytest.fixture
def train(cli):
    def call(name, updates=1, settings=None):
        out = f"{name}/runs/mine"
        arguments = ("--out", out, "--steps", updates * UPDATE, *flags(settings))
        return cli("train", f"{name}/mine.toml", *arguments).out

    return call


@pytest.fixture
def new_process():
    path = list(sys.path)

    def forget():
        sys.path[:] = path
        imports._loaded.clear()
        finder.use_code(Snapshot())
        for name in ("my_obs", "my_reward", "kit", "kit.sizes"):
            sys.modules.pop(name, None)

    return forget


def seen_by(player):
    game = open_game(scrim.load_policy(player).game)
    return game.observe(game.full_games("1v1", 1, 0))[0].tolist()


def as_a_release_without_copies_stored_it(run):
    shutil.rmtree(run / "code")
    for path in run.rglob("*.safetensors"):
        bundle = Bundle.load(path, "policy", "checkpoint", "standings", "bot")
        bundle.metadata.pop("code", None)
        bundle.save(path, bundle.metadata["kind"])
    folder = json.loads((run / "beside.json").read_text())["folder"]
    (run / "beside.json").write_text(json.dumps({"format": 1, "folder": folder}))


@pytest.mark.parametrize("old", [False, True])
def test_two_runs_with_modules_of_the_same_names_each_use_their_own(train, new_process, old):
    for name, width in (("a", 3), ("b", 5)):
        project(name, width, value=width)
        train(name)
        if old:
            as_a_release_without_copies_stored_it(Path(name, "runs/mine"))
    new_process()
    assert (seen_by("a/runs/mine"), seen_by("b/runs/mine")) == ([3] * 3, [5] * 5)
    train("a", 2, {"league.opponents.b/runs/mine": 1})
    shutil.rmtree("b")
    new_process()
    assert seen_by("a/runs/mine@mine") == [5] * 5


def test_a_resume_says_what_changed_and_an_old_policy_plays_as_it_did(train, new_process):
    project("a")
    train("a", 1, {"checkpoints.keep": 1})
    run = Path("a/runs/mine")
    old = checkpoints(run)[-1]
    project("a", value=2)
    said = train("a", 8, {"checkpoints.keep": 1, "checkpoints.every_seconds": 0})
    assert "Changed kit/sizes.py" in said
    assert "Changed my_obs.py" not in said
    assert Path(said.split("version before is ")[1].splitlines()[0]).read_text().endswith("3, 1\n")
    assert [seen_by(player)[0] for player in (old, f"{run}@bot-0", run)] == [1, 1, 2]
    shutil.move(run, "moved")
    shutil.rmtree("a")
    new_process()
    assert seen_by("moved") == [2] * 3
    assert scrim.train(out="moved", steps=9 * UPDATE)["updates"] == 9


@pytest.mark.parametrize("old", [False, True])
def test_a_copied_project_trains_with_its_own_files(cli, train, new_process, monkeypatch, old):
    project("a")
    train("a")
    if old:
        as_a_release_without_copies_stored_it(Path("a/runs/mine"))
    shutil.copytree("a", "b")
    project("b", reward=7)
    new_process()
    monkeypatch.chdir("b")
    said = cli("train", "--out", "runs/mine", "--steps", 2 * UPDATE).out
    assert str(Path("my_reward.py").resolve()) in said
    assert [line["reward/my_reward:flat"] for line in metrics(Path("runs/mine"))] == [1, 7]


def test_a_restarted_worker_runs_the_code_of_the_launch(launch):
    project("a")
    settings = flags({"workers.count": 1, "workers.max_lag": 0})
    learner = launch("train", "a/mine.toml", "--out", run := Path("run"), *settings)
    wait_for_updates(run)
    project("a", width=9, reward=7)
    learner.workers()[0].kill()
    wait_for(lambda: "restarted" in learner.output)
    wait_for_updates(run)
    assert {line["reward/my_reward:flat"] for line in metrics(run)} == {1}


def test_a_strangers_code_runs_only_when_asked(cli, train, new_process, monkeypatch):
    project("a")
    Path("a/my_obs.py").write_text(f"{OBSERVATION}open('ran', 'w').close()")
    train("a")
    shutil.move("a/runs/mine", "gift")
    shutil.rmtree("a")
    Path("ran").unlink()
    (version,) = Path("gift/code").iterdir()
    note = {"folder": str(version), "relative": f"code/{version.name}", "files": ["my_obs.py"]}
    Path("gift/beside.json").write_text(json.dumps(note))
    monkeypatch.setenv("SCRIM_CACHE", "another computer")
    new_process()
    for player in ("gift", "gift/policy.safetensors", "gift@bot-0"):
        assert f"SCRIM_TRUST={version.name}" in cli("match", player, "idle", code=2).err
        cli("train", "--from", player, "--out", "branch", code=2)
    assert not Path("ran").exists()
    monkeypatch.setenv("SCRIM_TRUST", version.name)
    assert seen_by("gift") == [1] * 3
    (version / "my_obs.py").write_text("raise SystemExit")
    with pytest.raises(UserError, match="was changed"):
        scrim.load_policy("gift")


def test_a_policy_file_alone_uses_the_modules_here_and_says_if_they_differ(
    train, new_process, caplog
):
    project("a")
    train("a")
    shutil.copy("a/runs/mine/policy.safetensors", "alone.safetensors")
    new_process()
    with pytest.raises(UserError, match=r"no my_obs\.py"):
        scrim.load_policy("alone.safetensors")
    project(".", value=4)
    assert seen_by("alone.safetensors") == [4] * 3
    assert "another version of" in caplog.text
    assert "sizes.py" in caplog.text


def test_an_export_takes_the_code_that_the_policy_was_trained_with(cli, train, new_process):
    project("a")
    train("a")
    project("a", width=4)
    new_process()
    cli("export", "a/runs/mine", "--to", "rlbot", "--out", "bot")
    (copy,) = Path("bot").rglob("sizes.py")
    assert copy.read_text() == "WIDTH, VALUE = 3, 1\n"


def test_a_module_elsewhere_on_the_path_finds_its_data_in_a_loaded_policy(
    train, new_process, monkeypatch
):
    project("a")
    Path("library").mkdir()
    Path("a/kit").rename("library/kit")
    Path("library/kit/value.txt").write_text("7")
    Path("library/kit/sizes.py").write_text(
        "from pathlib import Path\n"
        "WIDTH, VALUE = 3, int(Path(__file__).with_name('value.txt').read_text())\n"
    )
    monkeypatch.syspath_prepend(Path("library").resolve())
    train("a")
    new_process()
    monkeypatch.syspath_prepend(Path("library").resolve())
    assert seen_by("a/runs/mine") == [7] * 3


def test_a_resume_takes_up_an_edit_to_a_module_elsewhere_on_the_path(
    train, new_process, monkeypatch
):
    project("a")
    Path("library").mkdir()
    Path("a/kit").rename("library/kit")
    monkeypatch.syspath_prepend(Path("library").resolve())
    train("a")
    new_process()
    monkeypatch.syspath_prepend(Path("library").resolve())
    Path("library/kit/sizes.py").write_text("WIDTH, VALUE = 3, 5\n")
    assert "Changed kit/sizes.py" in train("a", 2)


def test_a_package_of_many_files_is_named_once(cli):
    project("a")
    for name in "abcde":
        Path(f"a/kit/{name}.py").touch()
    Path("a/kit/__init__.py").write_text("from kit import a, b, c, d, e\n")
    said = cli("check", "a/mine.toml", "--seconds", 0).out
    assert (
        f"Your code: {Path('a/kit').resolve()} (7 files), {Path('a/my_obs.py').resolve()}" in said
    )


def test_a_module_that_python_hides_is_named(cli):
    Path("statistics.py").write_text("def height(state): return state.ball.position[:, 2]")
    refusal = cli("check", "starter", "--set", "game.own_statistics=statistics:height", code=2)
    assert f"hides your {Path('statistics.py').resolve()}" in refusal.err


def test_a_volunteers_fingerprint_covers_what_a_module_imports():
    found = []
    for value in (1, 2):
        project(".", value=value)
        finder.use_code(Snapshot.capture(["my_obs:sight"], [Path.cwd()]))
        found.append(imports.fingerprint("my_obs:sight"))
    assert found[0] != found[1]


def test_policies_of_unlike_environments_with_one_name_are_refused(cli, new_process):
    for name, width in (("a", 2), ("b", 3)):
        Path(name).mkdir()
        Path(name, "game.py").write_text(ENVIRONMENT.format(width=width))
        Path(name, "mine.toml").write_text('[game]\nenv = "game:Game"')
        cli("train", f"{name}/mine.toml", "--out", f"{name}/run", "--steps", 0)
    new_process()
    assert "another version of game:Game" in cli("match", "a/run", "b/run", code=2).err


def test_a_population_keeps_its_code_too(cli, new_process):
    project("a")
    arguments = ("population", "a/mine.toml", "--out", "herd", "--rounds", 0, "--json")
    small = ("--set", "population.size=2", *flags())
    cli(*arguments, *small)
    project("a", value=2)
    new_process()
    assert seen_by("herd") == [1] * 3
    said = cli(*arguments, *small)
    assert "Changed kit/sizes.py" in said.out + said.err


def stored_and_loaded(reference):
    """As a policy's code is, in a process that has not seen it: from the run's copy, pinned."""
    path, run = list(sys.path), RunFolder(Path("run"))
    imports.load(reference)
    copies.save_copy(code := Snapshot.capture([reference], [Path.cwd()]), run)
    sys.path[:] = path
    return imports.pinned(reference, copies.load_copy(run, code.hashes))


def test_a_module_that_the_code_puts_on_the_path_finds_its_data():
    Path("lib").mkdir()
    Path("lib/scale.txt").write_text("2300")
    Path("lib/scaling.py").write_text("SCALE = open(__file__[:-10] + 'scale.txt').read()")
    Path("my_obs.py").write_text(
        "import pathlib, sys\n"
        "sys.path.insert(0, str(pathlib.Path(__file__).parent / 'lib'))\n"
        "from scaling import SCALE"
    )
    assert imports.load(stored_and_loaded("my_obs:SCALE")) == "2300"


def test_the_parts_of_a_projects_own_copy_of_rlgym_2_stay_so():
    Path("vendored/rlgym").mkdir(parents=True)
    Path("vendored/rlgym/api.py").write_text("class ObsBuilder: pass\nclass RewardFunction: pass")
    Path("my_obs.py").write_text(
        "from vendored.rlgym.api import *\n"
        "class Obs(ObsBuilder):\n"
        "    def reset(self, *args): pass\n"
        "    def build_obs(self, *args): return {agent: [len(args)] for agent in args[0]}\n"
    )
    game = open_game(game_settings({"observation": stored_and_loaded("my_obs:Obs")}))
    assert game.observe(game.full_games("1v1", 1, 0)).tolist() == [[3], [3]]
