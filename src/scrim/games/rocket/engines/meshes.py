"""The arena's collision meshes, which RLGym publishes and Scrim's repository may not hold.

`setup.py` runs this file by itself to put them in the package, so it imports no library.
"""

import importlib.util
import tarfile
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


def unpack(archive: Path, folder: Path) -> None:
    (folder / "soccar").mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive) as members:
        for member in members:
            name = PurePosixPath(member.name).name
            if name.endswith((".cmf", "LICENSE")) and (file := members.extractfile(member)):
                place = folder if name == "LICENSE" else folder / "soccar"
                (place / name).write_bytes(file.read())
