"""RLGym is an extra. Scrim has its own measures and action table, and bundles the meshes."""

import io
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from rlgym.rocket_league import common_values
from rlgym.rocket_league.action_parsers import LookupTableAction

from scrim.errors import ScrimError, UserError
from scrim.games.rocket import field
from scrim.games.rocket.actions import table_90
from scrim.games.rocket.engines import mesh_folder, meshes
from scrim.usercode.imports import load

THEIR_NAMES = {
    "GOAL_HALF_WIDTH": "GOAL_CENTER_TO_POST",
    "GOAL_LINE_Y": "GOAL_THRESHOLD",
    "BALL_REST_Z": "BALL_RESTING_HEIGHT",
    "CAR_MAX_SPIN": "CAR_MAX_ANG_VEL",
    "FLIP_WINDOW": "DOUBLEJUMP_MAX_DELAY",
    "PAD_POSITIONS": "BOOST_LOCATIONS",
}
PLAY = """import sys
sys.modules["rlgym"] = None
from pathlib import Path
from scrim.games.rocket.engines import meshes
meshes.BUNDLED = Path("José Díaz").resolve()
import numpy as np
from scrim.games.registry import open_game
from scrim.games.rocket.settings import RocketSettings
game = open_game(RocketSettings(engine=sys.argv[1]))
assert np.isfinite(game.observe(game.full_games("1v1", 1, seed=0))).all()
assert Path("José Díaz").exists(), "the current folder has changed"
assert "torch" not in sys.modules
"""


def without_rlgym():
    names = [name for name in sys.modules if name.partition(".")[0] == "rlgym"]
    return mock.patch.dict(sys.modules, dict.fromkeys(names))


def test_the_measures_and_the_action_table_are_rlgyms():
    names = {name: THEIR_NAMES.get(name, name) for name in vars(field) if name.isupper()}
    shared = {ours: theirs for ours, theirs in names.items() if hasattr(common_values, theirs)}
    assert len(shared) >= 16
    for ours, theirs in shared.items():
        np.testing.assert_array_equal(getattr(field, ours), getattr(common_values, theirs), ours)
    np.testing.assert_array_equal(table_90(), LookupTableAction.make_lookup_table())


def test_an_engine_starts_without_rlgym_from_a_folder_with_an_accent(engine):
    shutil.copytree(mesh_folder(), "José Díaz")
    subprocess.run([sys.executable, "-c", PLAY, engine], check=True)


def test_an_installed_rlgym_supplies_meshes_that_the_build_could_not_fetch(monkeypatch, tmp_path):
    monkeypatch.setattr(meshes, "BUNDLED", tmp_path)
    assert mesh_folder().is_relative_to(Path(common_values.__file__).parent)
    with without_rlgym(), pytest.raises(ScrimError, match="--no-deps rlgym-rocket-league"):
        mesh_folder()


def test_only_the_meshes_and_their_licence_are_unpacked(tmp_path):
    with tarfile.open("source.tar.gz", "w:gz") as archive:
        for name in ("top/LICENSE", "top/setup.py", "top/sim/soccar/mesh_0.cmf", "../mesh_1.cmf"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    meshes.unpack(Path("source.tar.gz"), out := tmp_path / "out")
    files = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    assert files == {"LICENSE", "soccar/mesh_0.cmf", "soccar/mesh_1.cmf"}


@pytest.mark.parametrize("reference", ["rlgym.rocket_league.obs_builders:DefaultObs", "mine:Obs"])
def test_a_part_that_needs_rlgym_gives_the_install_line(reference):
    Path("mine.py").write_text("from rlgym.api import ObsBuilder as Obs")
    with without_rlgym(), pytest.raises(UserError, match=r"pip install .*rlgym"):
        load(reference)
