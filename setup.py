"""Adds the arena's meshes and RLGym 1 to the build. Everything else is in pyproject.toml.

Both come from pip's package index. Depending on their packages would not do: the one holds NumPy
under 2, which new Pythons lack, and the other has the name of RLGym 2.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).parent / "src" / "scrim"
meshes = runpy.run_path(str(SOURCE / "games/rocket/engines/meshes.py"))
rlgym1 = runpy.run_path(str(SOURCE / "usercode/rlgym1_archive.py"))


def source_archives(hashes):
    """Each archive of these requirements, for as long as the caller iterates."""
    uv_index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    environment = ({"PIP_INDEX_URL": uv_index} if uv_index else {}) | os.environ
    with tempfile.TemporaryDirectory() as scratch:
        wanted = Path(scratch, "wanted.txt")
        wanted.write_text("".join(f"{k} --hash=sha256:{v}\n" for k, v in hashes.items()), "utf-8")
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", scratch, "-r", wanted]
        options = ["--no-deps", "--no-build-isolation", "--ignore-requires-python"]
        subprocess.run([*pip, *options, "--no-binary", ":all:"], env=environment, check=True)
        yield from Path(scratch).glob("*.tar.gz")


class BuildWithDownloads(build_py):
    def run(self):
        if not meshes["is_complete"](meshes["BUNDLED"]):
            try:
                wanted = {f"{meshes['SOURCE']}=={meshes['VERSION']}": meshes["SHA256"]}
                for archive in source_archives(wanted):
                    meshes["unpack"](archive, meshes["BUNDLED"])
            except subprocess.CalledProcessError:
                self.warn("Could not fetch the arena's meshes. An installed RLGym can supply them.")
        if not rlgym1["ARCHIVE"].is_file():
            try:
                rlgym1["pack"](source_archives(rlgym1["SOURCES"]))
            except subprocess.CalledProcessError:
                self.warn("Could not fetch RLGym 1. Parts that were written for it will not load.")
        super().run()


setup(cmdclass={"build_py": BuildWithDownloads})
