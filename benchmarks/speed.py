"""The reference workload on each engine, beside rlgym-learn."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from measuring import settings, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a script that trains it with rlgym-learn")
    parser.add_argument("--steps", default="1e6")
    parser.add_argument("--engines", nargs="+", default=["native", "python"])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    rows = {}
    if options.peer:
        output = subprocess.run(
            [sys.executable, "-B", options.peer], capture_output=True, text=True, check=True
        )
        peer = json.loads(output.stdout.splitlines()[-1])
        rows["rlgym-learn"] = peer["steps_per_second"], peer["memory_mb"]
    for engine in options.engines:
        changes = settings(f"game.engine={engine}", "ppo.device=cpu", *options.set)
        run = train("reference", "--steps", options.steps, *changes)
        rows[engine] = run.speed(), run.memory_mb
    first_speed, first_memory = next(iter(rows.values()))
    for name, (speed, memory) in rows.items():
        print(
            f"{name:12} {speed:9,.0f} steps/s {speed / first_speed:5.1f}x"
            f" {memory:8,.0f} MB {memory / first_memory:5.2f}x"
        )


if __name__ == "__main__":
    main()
