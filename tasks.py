# /// script
# requires-python = ">=3.9"
# ///
"""Sets up Scrim in .venv, and trains or runs the tests. Start it with `python` or `uv run`."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WINDOWS = sys.platform == "win32"
OLDEST, NEWEST = (3, 11), (3, 14)  # CI trains on both
NEWEST_FOR_RLGYM = (3, 12)  # it needs NumPy 1, and does not import on 3.14
NEED_RLGYM = {"rlgym", "dev", "bench"}  # extras
BUILD_INPUTS = ("pyproject.toml", "setup.py", "native/Cargo.*", "native/src/*.rs")
PACKAGE_INDEX = "pypi"  # for --torch: the build that the package index has


def succeeds(*command: str | Path) -> bool:
    # Ctrl-C reaches the command too. It may be saving a run, so wait for it before leaving.
    interrupted = []
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.append(True))
    code = subprocess.call(command, cwd=ROOT)
    signal.signal(signal.SIGINT, before)
    if interrupted:
        sys.exit(code)
    return code == 0


def run(*command: str | Path) -> None:
    if not succeeds(*command):
        sys.exit(f"This failed: {' '.join(map(str, command))}")


@cache
def uv() -> str:
    """The uv on this machine, or else one that pip puts in .uv."""
    if not any(name in os.environ for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL")):
        asked = [sys.executable, "-m", "pip", "config", "get", "global.index-url"]
        saved = subprocess.run(asked, capture_output=True, text=True).stdout.strip()
        if index := os.environ.get("PIP_INDEX_URL") or saved:  # uv reads none of pip's settings
            os.environ["UV_DEFAULT_INDEX"] = index
    own = ROOT / ".uv"
    path = os.pathsep.join([*os.get_exec_path(), str(own / "bin")])
    if found := os.environ.get("UV") or shutil.which("uv", path=path):
        return found
    if not succeeds(sys.executable, "-m", "pip", "install", "--quiet", "--target", own, "uv"):
        sys.exit("Install uv from https://docs.astral.sh/uv/ and run this again.")
    return str(own / "bin" / "uv")


def suitable_torch() -> str:
    nvidia = runpy.run_path(str(ROOT / "src/scrim/hardware/nvidia.py"))
    if cards := nvidia["cards"]():
        # uv goes by the driver alone, and the drivers of old cards accept builds that the cards
        # cannot run.
        build = nvidia["suitable_build"](cards[0].capability)
        return "auto" if build == "cu130" else build or "cpu"
    # On Linux the index's build comes with gigabytes of CUDA libraries.
    return "cpu" if sys.platform == "linux" else PACKAGE_INDEX


def build_fingerprint() -> str:
    files = sorted(path for pattern in BUILD_INPUTS for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return f"{digest} {'with' if shutil.which('cargo') else 'without'} Rust"


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.programs = folder / ("Scripts" if WINDOWS else "bin")
        self.python = self.programs / ("python.exe" if WINDOWS else "python")

    def version(self) -> tuple[int, ...]:
        """Its Python's, or that of this one if it has yet to be made."""
        if not self.python.exists():
            return sys.version_info[:2]
        return tuple(map(int, self._ask("import sys; print(*sys.version_info[:2])").split()))

    def install(self, extras: list[str], torch: str | None) -> None:
        """Does only what has not been done, so it needs no network the second time."""
        self._require_python(NEWEST_FOR_RLGYM if NEED_RLGYM & {*extras} else NEWEST)
        record = self.folder / "scrim-setup.json"
        done = json.loads(record.read_bytes()) if record.exists() else {"extras": []}
        wanted = {
            "build": build_fingerprint(),
            "extras": sorted({*done["extras"], *extras}),
            "torch": torch or done.get("torch"),
        }
        if wanted == done:
            return
        self._require_known(extras)
        if torch and torch != done.get("torch"):
            self._install_torch(torch, or_any=False)
        elif not self._has("torch"):
            self._install_torch(suitable_torch(), or_any=True)
        print("Installing Scrim. With Rust, the first build takes a few minutes.", flush=True)
        project = f".[{','.join(wanted['extras'])}]" if wanted["extras"] else "."
        run(*self._pip_install("scrim-rl"), "--editable", project)
        record.write_text(json.dumps(wanted), "utf-8")

    def _require_python(self, newest: tuple[int, int]) -> None:
        suits = OLDEST <= self.version() <= newest
        if not self.python.exists():
            others = f">=3.{OLDEST[1]},<3.{newest[1] + 1}"  # uv finds one, or downloads it
            python = ["--python", sys.executable if suits else others]
            run(uv(), "venv", "--quiet", "--seed", "--allow-existing", *python, self.folder)
        elif not suits:
            sys.exit(
                f"This needs Python 3.{OLDEST[1]} to 3.{newest[1]}, and {self.folder.name} has "
                f"3.{self.version()[1]}. Delete that folder, and run this again."
            )

    def _require_known(self, extras: list[str]) -> None:
        """uv would pass over an unknown extra with a warning."""
        table = "tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']"
        known = self._ask(f"import tomllib; print(*{table})").split()
        if unknown := [extra for extra in extras if extra not in known]:
            sys.exit(f"There is no extra named {unknown[0]}. Choose from: {', '.join(known)}.")

    def _install_torch(self, build: str, or_any: bool) -> None:
        command = [*self._pip_install("torch"), "torch"]
        if build == PACKAGE_INDEX:
            run(*command)
        elif not or_any:
            run(*command, "--torch-backend", build)
        elif not succeeds(*command, "--torch-backend", build):
            print("PyTorch's own server failed, so its build comes from the package index.")
            run(*command)

    def _pip_install(self, package: str) -> list[str | Path]:
        return [uv(), "pip", "install", "--python", self.python, "--reinstall-package", package]

    def _has(self, module: str) -> bool:
        return self._ask(f"import importlib.util as u; print(u.find_spec('{module}'))") != "None"

    def _ask(self, code: str) -> str:
        answer = subprocess.check_output([self.python, "-c", code], cwd=ROOT)
        return answer.decode(errors="replace").strip()


def train(environment: Environment, minutes: str) -> None:
    scrim = [environment.python, "-m", "scrim"]
    run(*scrim, "train", "starter", "--minutes", minutes)
    run(*scrim, "match", "runs/starter", "chaser")


def lint(environment: Environment) -> None:
    run(environment.programs / "ruff", "check")
    run(environment.programs / "ruff", "format", "--check")
    run(environment.programs / "mypy", "--platform", "linux")
    run(environment.programs / "lint-imports")
    os.environ["PYO3_PYTHON"] = str(environment.python)
    crate = ["--manifest-path", "native/Cargo.toml"]
    run("cargo", "fmt", *crate, "--check")
    run("cargo", "clippy", *crate, "--locked", "--", "-D", "warnings")


def test(environment: Environment, arguments: list[str]) -> None:
    if WINDOWS:
        run(environment.python, "-m", "playwright", "install", "--only-shell", "chromium")
    else:
        run(ROOT / ".ci" / "servers", ROOT / ".venv" / "servers")
        run(ROOT / ".ci" / "browser", environment.folder / "browser")
    if not arguments:
        lint(environment)
        arguments = ["-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]
    run(environment.python, "-X", "utf8", "-m", "pytest", *arguments)


def parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--torch",
        metavar="BUILD",
        help=f"PyTorch's build: cpu, cu126, cu130 and so on, or {PACKAGE_INDEX} for the package "
        "index's. By default, the one that suits the graphics card.",
    )
    main = argparse.ArgumentParser(description=__doc__)
    tasks = main.add_subparsers(dest="task", required=True)

    def task(name: str, description: str) -> argparse.ArgumentParser:
        return tasks.add_parser(name, parents=[shared], help=description, description=description)

    task("train", "Train a bot, and play it against a scripted one.").add_argument(
        "--minutes", default="5", help="How long to train. By default, 5."
    )
    task("install", "Only set up.").add_argument("extras", nargs="*", metavar="EXTRA")
    task("test", "Run the linters and the tests. With other arguments, run pytest with those.")
    task("lint", "Run the linters.")
    return main


def main() -> None:
    options, rest = parser().parse_known_args()
    if rest and options.task != "test":
        parser().error(f"unrecognized arguments: {' '.join(rest)}")
    # uv installs no bytecode, so with this set every process would compile PyTorch again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    environment = Environment(ROOT / ".venv")
    if options.task == "install":
        environment.install(options.extras, options.torch)
    elif options.task == "train":
        environment.install([], options.torch)
        train(environment, options.minutes)
    elif not shutil.which("cargo"):
        sys.exit("The tests cover both physics engines, so they need Rust: https://rustup.rs")
    else:
        if environment.version() > NEWEST_FOR_RLGYM:  # the tests compare Scrim with RLGym
            environment = Environment(ROOT / ".venv-tests")
        environment.install(["dev"], options.torch)
        if options.task == "test":
            test(environment, rest)
        else:
            lint(environment)


if __name__ == "__main__":
    main()
