"""Adds the arena's meshes to the build. Everything else is in pyproject.toml."""

import runpy
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

meshes = runpy.run_path(str(Path(__file__).parent / "src/scrim/games/rocket/engines/meshes.py"))


class BuildWithMeshes(build_py):
    def run(self):
        if not meshes["is_complete"](meshes["BUNDLED"]):
            try:
                meshes["download"](meshes["BUNDLED"])
            except subprocess.CalledProcessError:
                self.warn("Could not fetch the arena's meshes. An installed RLGym can supply them.")
        super().run()


setup(cmdclass={"build_py": BuildWithMeshes})
