"""What the benchmarks share: training in a process of its own, and measuring it from outside."""

import contextlib
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1]))  # for the stand-ins and servers of the tests

SCRIM = [sys.executable, "-m", "scrim"]


@dataclass
class Measured:
    lines: list[dict[str, float]]  # of metrics.jsonl
    memory_mb: float  # the peak PSS of all its processes
    worker_mb: float = 0.0  # the peak resident memory of any one but the learner's

    def speed(self, warm_up: int = 2) -> float:
        """Steps a second, end to end, leaving out the first updates."""
        first, last = self.lines[warm_up - 1], self.lines[-1]
        return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])

    def total(self, name: str) -> float:
        return sum(line.get(name, 0) for line in self.lines)


def settings(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def train(*arguments: str, out: Path | None = None) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        out = out or Path(scratch, "run")
        command = [*SCRIM, "train", *arguments, "--out", str(out)]
        learner = psutil.Popen(command, stdout=subprocess.DEVNULL)
        peak = worker = 0.0
        while learner.poll() is None:
            peak = max(peak, memory_mb(learner))
            with contextlib.suppress(psutil.Error):
                worker = max([worker, *(p.memory_info().rss / 2**20 for p in learner.children())])
            with contextlib.suppress(psutil.TimeoutExpired):
                learner.wait(5)  # reading the memory takes a core for 50 ms
        if learner.returncode:
            sys.exit(f"{' '.join(command)} failed")
        return Measured(read_metrics(out), peak, worker)


def read_metrics(run: Path) -> list[dict[str, float]]:
    path = run / "metrics.jsonl"
    lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def memory_mb(root: psutil.Process) -> float:
    """PSS where the system has it, and otherwise the memory that is each process's own."""
    with contextlib.suppress(psutil.Error):
        usage = [process.memory_full_info() for process in [root, *root.children(recursive=True)]]
        return sum(getattr(own, "pss", own.uss) for own in usage) / 2**20
    return 0.0
