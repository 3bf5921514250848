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
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = PROGRAMS / ("python.exe" if WINDOWS else "python")
RECORD = VENV / "scrim-setup.json"
PYTHONS = ((3, 11), (3, 14))  # the oldest and the newest that CI trains on
BUILD_INPUTS = ("pyproject.toml", "setup.py", "native/Cargo.*", "native/src/*.rs")
HAS_TORCH = "import importlib.util as util; print(bool(util.find_spec('torch')))"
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


def pip_install(*arguments: str | Path) -> list[str | Path]:
    return [uv(), "pip", "install", "--python", PYTHON, *arguments]


def make_environment() -> None:
    oldest, newest = PYTHONS
    wanted = f">=3.{oldest[1]},<3.{newest[1] + 1}"  # uv finds one, or downloads it
    python = sys.executable if oldest <= sys.version_info[:2] <= newest else wanted
    run(uv(), "venv", "--quiet", "--seed", "--python", python, VENV)


def suitable_torch() -> str:
    nvidia = runpy.run_path(str(ROOT / "src/scrim/hardware/nvidia.py"))
    if cards := nvidia["cards"]():
        # uv goes by the driver alone, and the drivers of old cards accept builds that the cards
        # cannot run.
        build = nvidia["suitable_build"](cards[0].capability)
        return "auto" if build == "cu130" else build or "cpu"
    # On Linux the index's build comes with gigabytes of CUDA libraries.
    return "cpu" if sys.platform == "linux" else PACKAGE_INDEX


def install_torch(asked: str | None) -> None:
    """Keeps a PyTorch that is already there, unless a build is asked for."""
    if not asked and ask_python(HAS_TORCH) == "True":
        return
    command = pip_install("--reinstall-package", "torch", "torch")
    build = asked or suitable_torch()
    if build == PACKAGE_INDEX:
        run(*command)
    elif asked:
        run(*command, "--torch-backend", build)
    elif not succeeds(*command, "--torch-backend", build):
        print("PyTorch's own server did not answer, so its build comes from the package index.")
        run(*command)


def build_fingerprint() -> str:
    files = sorted(path for pattern in BUILD_INPUTS for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return f"{digest} {'with' if shutil.which('cargo') else 'without'} Rust"


def install(extras: list[str], torch: str | None) -> None:
    """Does only what has not been done, so it needs no network the second time."""
    if not PYTHON.exists():
        make_environment()
    done = json.loads(RECORD.read_bytes()) if RECORD.exists() else {"extras": []}
    wanted = {
        "build": build_fingerprint(),
        "extras": sorted({*done["extras"], *extras}),
        "torch": torch or done.get("torch"),
    }
    if wanted == done:
        return
    require_extras(extras)
    install_torch(torch if torch != done.get("torch") else None)
    options = ["--reinstall-package", "scrim-rl"]
    if ask_python("import sys; print(sys.version_info >= (3, 13))") == "True":
        # RLGym asks for NumPy 1, which has no wheels for these Pythons. It runs on NumPy 2.
        (VENV / "overrides.txt").write_text("numpy>=2.1\n", "utf-8")
        options += ["--overrides", ".venv/overrides.txt"]
    print("Installing Scrim. With Rust, the first build takes a few minutes.", flush=True)
    chosen = ",".join(wanted["extras"])
    run(*pip_install(*options, "--editable", f".[{chosen}]" if chosen else "."))
    RECORD.write_text(json.dumps(wanted), "utf-8")


def ask_python(code: str) -> str:
    return subprocess.check_output([PYTHON, "-c", code], cwd=ROOT, text=True).strip()


def require_extras(extras: list[str]) -> None:
    """uv would pass over an unknown one with a warning."""
    project = "tomllib.load(open('pyproject.toml', 'rb'))['project']"
    known = ask_python(f"import tomllib; print(*{project}['optional-dependencies'])").split()
    if unknown := [extra for extra in extras if extra not in known]:
        sys.exit(f"There is no extra named {unknown[0]}. Choose from: {', '.join(known)}.")


def train(minutes: str) -> None:
    run(PYTHON, "-m", "scrim", "train", "starter", "--minutes", minutes)
    run(PYTHON, "-m", "scrim", "match", "runs/starter", "chaser")


def lint() -> None:
    run(PROGRAMS / "ruff", "check")
    run(PROGRAMS / "ruff", "format", "--check")
    run(PROGRAMS / "mypy", "--platform", "linux")
    run(PROGRAMS / "lint-imports")
    os.environ["PYO3_PYTHON"] = str(PYTHON)
    crate = ["--manifest-path", "native/Cargo.toml"]
    run("cargo", "fmt", *crate, "--check")
    run("cargo", "clippy", *crate, "--locked", "--", "-D", "warnings")


def test(arguments: list[str]) -> None:
    if WINDOWS:
        run(PYTHON, "-m", "playwright", "install", "--only-shell", "chromium")
    else:
        run(ROOT / ".ci" / "servers", VENV / "servers")
        run(ROOT / ".ci" / "browser", VENV / "browser")
    if not arguments:
        lint()
        arguments = ["-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]
    run(PYTHON, "-X", "utf8", "-m", "pytest", *arguments)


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
    if options.task == "install":
        install(options.extras, options.torch)
    elif options.task == "train":
        install([], options.torch)
        train(options.minutes)
    elif not shutil.which("cargo"):
        sys.exit("The tests cover both physics engines, so they need Rust: https://rustup.rs")
    else:
        install(["dev"], options.torch)
        test(rest) if options.task == "test" else lint()


if __name__ == "__main__":
    main()
