"""Uses an installed Scrim as a new user does: trains, is killed, resumes, plays and exports.

It runs on any platform, with the Python of the install under test.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

SCRIM = shutil.which("scrim", path=sysconfig.get_path("scripts"))
RUN = "mi equipo/año 1"
UPDATE = 2048
TRAIN = ["train", "--out", RUN, "--workers", "2", "--set", f"ppo.iteration_steps={UPDATE}"]
PATIENCE = 600  # seconds


def scrim(*arguments: str) -> str:
    started = time.monotonic()
    done = subprocess.run([SCRIM, *arguments], stdout=subprocess.PIPE, timeout=PATIENCE)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output
    print(f"scrim {arguments[0]}: {time.monotonic() - started:.0f} s", flush=True)
    return output


def status() -> dict:
    return json.loads(scrim("status", RUN, "--json"))


def train_until_killed() -> None:
    command = [SCRIM, *TRAIN, "--set", "checkpoints.every_seconds=0"]
    launched = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    metrics, deadline = Path(RUN, "metrics.jsonl"), time.monotonic() + PATIENCE
    try:
        while not metrics.exists() or metrics.read_bytes().count(b"\n") < 3:
            assert launched.poll() is None and time.monotonic() < deadline, "it did not train"
            time.sleep(0.1)
        family = [launched, *launched.children(recursive=True)]
        workers = [process for process in family if "spawn_main" in " ".join(process.cmdline())]
        assert len(workers) >= 2, "it started no workers"
        # On Windows, launchers stand between the command and the learner.
        next(worker.parent() for worker in workers if worker.parent() not in workers).kill()
        launched.wait(60)
    finally:
        if launched.poll() is None:
            launched.kill()
    wait_until(lambda: not any(map(is_alive, workers)), "a worker outlived its learner")


def wait_until(condition: Callable[[], bool], fault: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, fault
        time.sleep(0.1)


def running(script: str) -> bool:
    return any(script in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def export_and_play(player: str) -> None:
    folder = Path("el bot de José")
    scrim("export", player, "--to", "rlbot", "--out", str(folder))
    assert "rlgym" not in (folder / "requirements.txt").read_text("utf-8")
    match = scrim("match", str(folder / "bot.toml"), "chaser", "--points", "2", "--json")
    assert json.loads(match)["points"] == 2, match
    wait_until(lambda: not running("bot.py"), "a bot outlived its match")


def walk_through(engine: str, export: bool) -> None:
    train_until_killed()
    saved = status()["steps"]
    assert saved >= 2 * UPDATE
    assert f"at {saved:,} steps" in scrim(*TRAIN, "--steps", str(saved + 3 * UPDATE))
    resumed = status()
    assert resumed["steps"] >= saved + 3 * UPDATE and resumed["engine"] == engine, resumed
    match = json.loads(scrim("match", RUN, "chaser", "--games", "2", "--json"))
    assert match["games"] == 2 and sum(match["goals"]) > 0, match
    if export:
        export_and_play(RUN)
    report = json.loads(scrim("doctor", "--steps", "3e4", "--json"))
    print(
        f"{report['system']}, Python {report['python']}, NumPy {report['numpy']}, {engine} engine: "
        f"killed at {saved:,} steps, resumed, played{' and exported' * export}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", help="the engine that the install should have")
    parser.add_argument("--export", action="store_true", help="needs the rlbot extra")
    options = parser.parse_args()
    if not SCRIM:
        sys.exit("Scrim is not installed for this Python.")
    with tempfile.TemporaryDirectory(prefix="José ", ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        walk_through(options.engine, options.export)
        os.chdir("..")


if __name__ == "__main__":
    main()
