"""The arena's collision meshes, which RLGym publishes and Scrim's repository may not hold.

`setup.py` runs this file by itself to put them in the package, so it imports no library.
"""

import importlib.util
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

SOURCE = "rlgym-rocket-league"
VERSION = "2.0.1"
SHA256 = "3be8e9d2f1cfb6514e0e3d455fb33ff95e26eb7c399f819fff0258025cf4d501"  # of its source archive
COUNT = 16
BUNDLED = Path(__file__).parent / "collision_meshes"


def is_complete(folder: Path) -> bool:
    return len(list(folder.glob("soccar/*.cmf"))) >= COUNT


def find() -> Path | None:
    """The folder that the build filled, or else that of an installed RLGym."""
    rlgym = importlib.util.find_spec("rlgym")
    roots = rlgym.submodule_search_locations or [] if rlgym else []
    theirs = [Path(root, "rocket_league", "sim", "collision_meshes") for root in roots]
    return next(filter(is_complete, [BUNDLED, *theirs]), None)


def download(folder: Path) -> None:
    """Takes the meshes and their licence from pip's package index.

    Depending on the package would not do: it holds NumPy under 2, which new Pythons lack.
    """
    uv_index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    environment = ({"PIP_INDEX_URL": uv_index} if uv_index else {}) | os.environ
    with tempfile.TemporaryDirectory() as scratch:
        wanted = Path(scratch, "wanted.txt")
        wanted.write_text(f"{SOURCE}=={VERSION} --hash=sha256:{SHA256}", "utf-8")
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", scratch]
        options = ["--no-deps", "--no-build-isolation", "--no-binary", SOURCE]
        subprocess.run([*pip, *options, "-r", wanted], env=environment, check=True)
        unpack(next(Path(scratch).glob("*.tar.gz")), folder)


def unpack(archive: Path, folder: Path) -> None:
    (folder / "soccar").mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive) as members:
        for member in members:
            name = PurePosixPath(member.name).name
            if name.endswith((".cmf", "LICENSE")) and (file := members.extractfile(member)):
                place = folder if name == "LICENSE" else folder / "soccar"
                (place / name).write_bytes(file.read())
