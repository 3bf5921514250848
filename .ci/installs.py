"""Installs the committed project in each way that users do, and trains from outside the checkout.

Run it with the Python of `.venv`, after the tests, and with uv on the path.
"""

import json
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TASKS = runpy.run_path(str(ROOT / "tasks.py"))
OLDEST, NEWEST = (f"3.{TASKS[name][1]}" for name in ("OLDEST", "NEWEST"))
# The whole suite runs on NumPy 1, for RLGym's sake, and NumPy 2 promotes types differently.
# So these run again with it. The oldest Python takes those that import RLGym.
NUMERICAL_TESTS = {
    OLDEST: ["games/rocket", "-k", "not whole_episodes and not outscore"],
    NEWEST: ["games/tanks/test_observations.py", "games/tanks/test_rules.py", "models", "rollouts"],
}
EXTRAS = "replays,rlbot,rlgym1"  # those tests import them
LEAN = """import importlib.util, numpy
assert numpy.__version__ >= "2", numpy.__version__
assert not any(map(importlib.util.find_spec, ["rlgym", "pytest", "matplotlib", "onnx"]))
"""


def run(*command: str | Path, folder: Path, **options) -> str:
    return subprocess.run(command, cwd=folder, check=True, text=True, **options).stdout


def output(*command: str | Path, folder: Path) -> str:
    return run(*command, folder=folder, stdout=subprocess.PIPE)


@contextmanager
def stage(label: str) -> Iterator[Path]:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
    print(f"{label}: passed in {time.monotonic() - started:.0f} s", flush=True)


def environment_with(wheel: Path, version: str, folder: Path) -> Path:
    """A Python of that version that has the wheel and its dependencies, all from wheels."""
    base: str | Path = version  # uv finds one, or downloads it
    if shutil.which("micromamba"):
        conda = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", folder / "base"]
        run(*conda, f"python={version}", folder=folder)
        base = folder / "base" / "bin" / "python"
    python = folder / "env" / "bin" / "python"
    run("uv", "venv", "-q", "--python", base, folder / "env", folder=folder)
    install = ["uv", "pip", "install", "-q", "--python", python, "--only-binary", ":all:"]
    run(*install, wheel, folder=folder)
    run(python, "-c", LEAN, folder=folder)
    return python


def test_with_numpy_2(python: Path, wheel: Path, tests: list[str], folder: Path) -> None:
    (folder / "overrides.txt").write_text("numpy>=2\n", "utf-8")
    install = ["uv", "pip", "install", "-q", "--python", python, "--overrides", "overrides.txt"]
    libraries = ["pytest", "pytest-timeout", "rlgym-tools", "scipy", f"{wheel}[{EXTRAS}]"]
    run(*install, *libraries, folder=folder)
    run(python, "-m", "pytest", "-q", *tests, folder=ROOT / "tests")


def train_beside_rlgym(source: str, engine: str, folder: Path, path: list[str]) -> None:
    """pip installs into an environment that borrows this one's libraries, and not its Scrim."""
    venv.create(folder / "env")
    paths = sysconfig.get_paths("venv", vars={"base": str(folder / "env")})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    python, scrim = (Path(paths["scripts"], name) for name in ("python", "scrim"))
    install = ["-m", "pip", "install", "-q", "--no-deps", "--ignore-installed", source]
    run(python, *install, folder=folder, env=os.environ | {"PATH": os.pathsep.join(path)})
    where = "from scrim.games.rocket.engines import mesh_folder; print(mesh_folder())"
    meshes = output(python, "-c", where, folder=folder)
    output(scrim, "train", "--steps", "3e4", folder=folder)
    status = json.loads(output(scrim, "status", "runs/starter", "--json", folder=folder))
    if not meshes.startswith(paths["purelib"]) or status["engine"] != engine:
        sys.exit(f"It trained with {meshes.strip()} on the {status['engine']} engine.")


def main() -> None:
    os.environ.setdefault("CARGO_TARGET_DIR", str(ROOT / "native" / "target"))  # shared by builds
    with tempfile.TemporaryDirectory() as dist:
        with stage("a wheel, from a source archive") as folder:
            output(sys.executable, "-m", "build", "--outdir", dist, ROOT, folder=folder)
        wheel = next(Path(dist).glob("*.whl"))
        for version in (OLDEST, NEWEST):
            with stage(f"the wheel on Python {version}") as folder:
                python = environment_with(wheel, version, folder)
                run(python, ROOT / ".ci" / "walkthrough.py", "native", folder=folder)
                test_with_numpy_2(python, wheel, NUMERICAL_TESTS[version], folder)
    url, path = f"git+{ROOT.as_uri()}", os.get_exec_path()
    with stage("pip, from a git URL") as folder:
        train_beside_rlgym(url, "native", folder, path)
    with stage("pip, with no Rust") as folder:
        no_rust = [entry for entry in path if not shutil.which("rustc", path=entry)]
        train_beside_rlgym(url, "python", folder, no_rust)


if __name__ == "__main__":
    main()
