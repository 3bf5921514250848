"""What this machine has, how fast it trains, and what holds it back.

The report is meant for pasting in public, so it holds nothing that names the user.
"""

import contextlib
import getpass
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from scrim.games.rocket.engines import HOW_TO_GET_NATIVE, choose_engine
from scrim.hardware import machine, nvidia
from scrim.storage.folders import ONLY_LEARNER, RunFolder
from scrim.training import FAST_PATH

GB = 1 << 30
GB_A_CORE = 2  # with less, `workers.count = "auto"` leaves cores idle
LOW_DISK_GB = 2
BUSY_PERCENT = 50
TRIAL_SECONDS = 600
CPU_STEPS, GPU_STEPS = 130_000, 1_000_000  # a card must first record its graphs
FAST = ["--set", "workers.inference=learner"]
PLAIN = ["--set", "workers.inference=workers", "--set", "ppo.cuda_graphs=false"]
SLOWER = 0.9  # of the plain path's speed


def examine(steps: int | None) -> dict[str, Any]:
    """The report. It trains `starter` on each path, in folders that it then deletes."""
    busy = psutil.cpu_percent(0.3)
    pytorch, gpu, pytorch_advice = _pytorch()
    card = bool(gpu and gpu["usable"])
    steps = steps or (GPU_STEPS if card else CPU_STEPS)
    paths = {"fast": _trial(steps, FAST), "plain": _trial(steps, PLAIN)}
    report = {
        "scrim": metadata.version("scrim-rl"),
        "system": f"{platform.system()} {platform.release().split('-')[0]} {platform.machine()}",
        "python": platform.python_version(),
        "numpy": metadata.version("numpy"),
        "pytorch": pytorch,
        "cores": machine.cores(),
        "memory_gb": round(machine.memory() / GB, 1),
        "engine": choose_engine("auto"),
        "gpu": gpu,
        "training": paths["fast" if card else "plain"],  # as it is by default
        "paths": paths,
    }
    advice = [*filter(None, [pytorch_advice]), *_advice(report, busy)]
    return report | {"advice": advice}


def _pytorch() -> tuple[dict[str, Any] | None, dict[str, Any] | None, str | None]:
    """PyTorch's build, the GPU, and the fix if either cannot be used."""
    cards = nvidia.cards()
    gpu = {"name": cards[0].name, "driver": cards[0].driver, "usable": False} if cards else None
    try:
        import torch

        from scrim.hardware.cuda import cuda_support
    except (ImportError, OSError) as error:
        fix = "Install PyTorch again."
        if sys.platform == "win32":
            fix = "Install Microsoft's Visual C++ Redistributable, or install PyTorch again."
        return None, gpu, f"PyTorch does not load: {anonymous(str(error))} {fix}"
    usable, problem = cuda_support()
    if usable or (problem and not gpu):
        driver = gpu["driver"] if gpu else None
        gpu = {"name": torch.cuda.get_device_name(), "driver": driver, "usable": usable}
    return {"version": str(torch.__version__), "cuda": torch.version.cuda}, gpu, problem


def _trial(steps: int, path: list[str]) -> dict[str, Any]:
    """Trains in a process of its own, so that a crash in a library is reported too."""
    with tempfile.TemporaryDirectory(prefix="scrim-doctor-", ignore_cleanup_errors=True) as scratch:
        run = RunFolder(Path(scratch, "run"))
        command = ["-m", "scrim", "train", "starter", "--out", str(run.path), "--steps", str(steps)]
        try:
            done = subprocess.run(
                [sys.executable, "-P", *command, *path],
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TRIAL_SECONDS,
                check=True,
            )
        except subprocess.TimeoutExpired as error:
            return _failure(f"It had not finished after {TRIAL_SECONDS} seconds.", error.stdout)
        except subprocess.CalledProcessError as error:
            last_line = error.stderr.strip().rpartition("\n")[2]
            ended = f"It ended with exit code {error.returncode}."
            return _failure(anonymous(last_line) or ended, error.stdout)
        lines = run.learner(ONLY_LEARNER).metrics.read_bytes().splitlines()
    updates = [json.loads(line) for line in lines]
    # The first update waits for the workers to start.
    speed = statistics.median(update["steps_per_second"] for update in updates[1:] or updates)
    gaps = [update["log_prob_gap"] for update in updates if "log_prob_gap" in update]
    return {
        "steps": updates[-1]["steps"],
        "steps_per_second": round(speed),
        "log_prob_gap": max(gaps, default=None),
        "proof": _proof(done.stdout),
        "error": None,
    }


def _failure(error: str, output: str | bytes | None) -> dict[str, Any]:
    text = output.decode(errors="replace") if isinstance(output, bytes) else output or ""
    nothing = {"steps": 0, "steps_per_second": None, "log_prob_gap": None}
    return nothing | {"proof": _proof(text), "error": error}


def _proof(output: str) -> list[str]:
    """What a run said of its proof, and of any step down."""
    lines = (line for line in output.splitlines() if line.startswith(FAST_PATH))
    return [anonymous(line.removeprefix(FAST_PATH)) for line in lines]


def _advice(report: dict[str, Any], busy: float) -> Iterator[str]:
    if report["training"]["error"]:
        yield "Training failed. Run scrim train to see the whole message."
    fast, plain = (report["paths"][name]["steps_per_second"] or 0 for name in ("fast", "plain"))
    if report["gpu"] and report["gpu"]["usable"] and fast < SLOWER * plain:
        yield f"The plain path does better on this PC. Train with {' '.join(PLAIN)}."
    if report["engine"] == "python":
        yield f"The physics runs on the python engine. {HOW_TO_GET_NATIVE}"
    if report["memory_gb"] < GB_A_CORE * (report["cores"] - 1):
        yield (
            f"There is too little memory for a worker on every core. {GB_A_CORE} GB for each core "
            "would let Scrim use them all."
        )
    if report["cores"] < (physical := psutil.cpu_count(logical=False) or 0):
        yield (
            f"Scrim may use only {report['cores']} of the {physical} cores. Start it without a "
            "limit on its processor affinity."
        )
    if busy > BUSY_PERCENT:
        yield f"Other programs were using {busy:.0f}% of the CPU. Close them before you train."
    if (battery := psutil.sensors_battery()) and battery.power_plugged is False:
        yield "The PC is running on its battery, which slows it down. Plug it in."
    if (free := shutil.disk_usage(".").free / GB) < LOW_DISK_GB:
        yield f"This disk has only {free:.1f} GB free. Make room, or train with --out on another."


def anonymous(text: str) -> str:
    """The text without this user's folders, name, machine name or passwords in addresses."""
    folders = [Path.cwd(), Path(sys.prefix), Path(__file__).parents[2], Path(tempfile.gettempdir())]
    names = [platform.node()]
    with contextlib.suppress(RuntimeError, OSError, KeyError):  # an account with no name or home
        folders.append(Path.home())
        names += [Path.home().name, getpass.getuser()]
    for folder in sorted(folders, key=lambda folder: -len(folder.parts)):
        if folder != folder.parent:
            pattern = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(folder))))
            text = re.sub(rf"{pattern}(?!\w)", "...", text, flags=re.IGNORECASE)
    text = re.sub(r"://\S*@", "://...@", text)
    for name in filter(None, names):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "...", text, flags=re.IGNORECASE)
    return text
