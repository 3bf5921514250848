"""Installs the committed project in each way that users do, and trains from outside the checkout.

Each install gets its own environment, which borrows this one's libraries and not its Scrim.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command: str | Path, folder: Path, env: dict[str, str]) -> str:
    return subprocess.run(
        command, cwd=folder, env=env, check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def check(label: str, source: str | Path, engine: str, env: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        venv.create(folder / "env")
        paths = sysconfig.get_paths("venv", vars={"base": str(folder / "env")})
        Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
        python, scrim = (Path(paths["scripts"], name) for name in ("python", "scrim"))
        install = ["-m", "pip", "install", "-q", "--no-deps", "--ignore-installed", source]
        run(python, *install, folder=folder, env=env)
        found = run(python, "-c", "import scrim; print(scrim.__file__)", folder=folder, env=env)
        run(scrim, "train", "--steps", "3e4", folder=folder, env=env)
        status = json.loads(run(scrim, "status", "runs/starter", "--json", folder=folder, env=env))
        if not found.startswith(paths["purelib"]) or status["engine"] != engine:
            sys.exit(f"{label}: trained with {found.strip()} on the {status['engine']} engine")
        print(f"{label}: {status['steps']:,} steps on the {engine} engine", flush=True)


def main() -> None:
    # The builds share compiled crates.
    env = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "native" / "target")}
    url = f"git+{ROOT.as_uri()}"
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "build", "--outdir", scratch, ROOT, folder=Path(scratch), env=env)
        check("wheel", next(Path(scratch).glob("*.whl")), "native", env)
    check("git URL", url, "native", env)
    folders = [entry for entry in os.get_exec_path() if not shutil.which("rustc", path=entry)]
    check("no Rust", url, "python", env | {"PATH": os.pathsep.join(folders)})


if __name__ == "__main__":
    main()
