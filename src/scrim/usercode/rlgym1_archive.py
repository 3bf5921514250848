"""RLGym 1's own Python, which pip cannot install beside RLGym 2, or on Python 3.10 and later.

`setup.py` runs this file by itself to put that code in the package, so it imports no library.
"""

import re
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

SOURCES = {  # with the SHA-256 of each one's source archive
    "rlgym==1.2.2": "73ea79117e32681c4639775290eb1ab4c32600cae96b4dc659a2ca99d0e4e1ff",
    "rlgym-tools==1.8.3": "9a5d965c13cb3b1a821d60a552ff4db9470bb5d36c6ea33d36b2c1f25fd4c7ab",
}
ARCHIVE = Path(__file__).with_name("rlgym1.zip")
PACKAGES = r"rlgym\.(utils|envs)|rlgym_tools\.extra_[a-z_]+"  # the rest needs the game or a trainer


def pack(sources: Iterable[Path], archive: Path = ARCHIVE) -> None:
    """Keeps those packages unchanged, with their licences."""
    files = {}
    for source in sources:
        with tarfile.open(source) as members:
            for member in members:
                place = member.name.partition("/")[2]
                wanted = re.fullmatch(rf"({PACKAGES})\..*\.py", place.replace("/", "."))
                if (wanted or place == "LICENSE") and (file := members.extractfile(member)):
                    files[place if wanted else member.name] = file.read()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for place, text in files.items():
            packed.writestr(place, text)
