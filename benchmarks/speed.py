"""The reference workload on each engine and as a stock environment, beside rlgym-learn."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from measuring import settings, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a script that trains it with rlgym-learn")
    parser.add_argument("--stock", type=Path, help="a file whose make_env is it, in stock RLGym")
    parser.add_argument("--steps", default="1e6")
    parser.add_argument("--engines", nargs="*", default=["native", "python"])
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
    if options.stock:
        os.chdir(options.stock.parent)  # where its module is looked for
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        changes = settings(
            f"game.env={options.stock.stem}:make_env", "ppo.device=cpu", *options.set
        )
        run = train("reference", "--steps", "4e5", *changes)
        rows["stock RLGym"] = run.speed(), run.memory_mb
    first_speed, first_memory = next(iter(rows.values()))
    for name, (speed, memory) in rows.items():
        print(
            f"{name:12} {speed:9,.0f} steps/s {speed / first_speed:5.1f}x"
            f" {memory:8,.0f} MB {memory / first_memory:5.2f}x"
        )


if __name__ == "__main__":
    main()
