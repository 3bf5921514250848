"""All that needs a GPU, within ten minutes: the CUDA tests, the speeds, and rlgym-learn's."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import psutil
from measuring import settings, train

HERE = Path(__file__).parent
SMALL, LARGE = [512, 512, 512], [2048, 1024, 1024, 1024, 512]  # 1.2M and 10M weights in all
TEAMS_ITERATION = 400_000


def teams(widths: list[int]) -> list[str]:
    """The reference game in 3v3, as trainers of large networks are set up: a rollout batch of
    several minibatches, and bfloat16."""
    return [
        *("game.modes={3v3=1}", f"policy.actor={widths}", f"policy.critic={widths}"),
        *(f"ppo.iteration_steps={TEAMS_ITERATION}", "ppo.precision=auto"),
    ]


WORKLOADS = {
    "strong": [],
    "reference": [],
    "reference, workers infer": ["workers.inference=workers"],
    "reference, short segments": ["workers.segment_steps=8"],
    "3v3, 1.2M weights": teams(SMALL),
    "3v3, 10M weights": teams(LARGE),
}
PEER = {
    "reference": [],
    "3v3, 10M weights": ["--team-size", "3", "--widths", *map(str, LARGE)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["tests", "speed", "peer"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--seconds", type=float, default=30, help="of each workload")
    options = parser.parse_args()
    cores, failed = psutil.cpu_count(), 0
    subprocess.run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], check=True)
    if "tests" in options.only:
        command = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", "-n", str(min(cores, 12))]
        tests = (HERE.parent / "tests").rglob("test_*.py")
        command += [str(path) for path in tests if "mark.cuda" in path.read_text("utf-8")]
        failed = subprocess.run(command, cwd=HERE.parent).returncode
    for name in options.workloads if "speed" in options.only else ():
        changes = settings("ppo.device=cuda", *WORKLOADS[name])
        run = train(
            "strong" if name == "strong" else "reference",
            "--minutes",
            str(options.seconds / 60),
            *changes,
        )
        run.lines = run.lines[len(run.lines) // 3 :]  # workers start, and graphs are recorded
        steps = run.lines[-1]["steps"] - run.lines[0]["steps"]
        costs = ", ".join(
            f"{key} {sum(line.get(key, 0) for line in run.lines[1:]) / steps * 1e6:.2f}"
            for key in run.lines[-1]
            if "seconds/" in key
        )
        print(f"{name:28} {run.speed(1):9,.0f} steps/s\n  us a step: {costs}", flush=True)
    for name in [name for name in options.workloads if name in PEER and "peer" in options.only]:
        command = [sys.executable, HERE / "peer.py", "--device", "cuda:0", "--minibatches", "1"]
        command += ["--processes", str(3 * cores), "--steps", "400000", *PEER[name]]
        done = subprocess.run(command, capture_output=True, text=True, timeout=150)
        if done.returncode:
            sys.exit(f"rlgym-learn failed:\n{done.stderr[-2000:]}")
        speed = json.loads(done.stdout.splitlines()[-1])["steps_per_second"]
        print(f"{name:28} {speed:9,.0f} steps/s with rlgym-learn", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
