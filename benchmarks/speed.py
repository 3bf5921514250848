"""The reference workload on each engine, beside rlgym-learn and the floor."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

from measuring import settings, train


def figures_of(script: Path) -> dict[str, float]:
    """In a process of its own: PyTorch in this one would take a share of the others' PSS."""
    done = subprocess.run(
        [sys.executable, "-B", script], capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="peer.py, which trains it with rlgym-learn")
    parser.add_argument("--stock", type=Path, help="a file whose make_env is it, in stock RLGym")
    parser.add_argument("--steps", default="1e6")
    parser.add_argument("--stock-steps", default="6e5")
    parser.add_argument("--engines", nargs="*", default=["native", "python"])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    rows, collecting = {}, {}

    def reference(steps: str, *changes: str):
        return train(
            "reference", "--steps", steps, *settings("ppo.device=cpu", *changes, *options.set)
        )

    if options.peer:
        peer = figures_of(options.peer)
        rows["rlgym-learn"] = peer["steps_per_second"], peer["memory_mb"]
        collecting["rlgym-learn"] = peer["collected_per_second"]
    if options.stock:  # next to the peer, as a machine's speed drifts
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        with contextlib.chdir(options.stock.parent):  # where its module is looked for
            run = reference(options.stock_steps, f"game.env={options.stock.stem}:make_env")
        rows["stock RLGym"] = run.speed(), run.memory_mb
    for engine in options.engines:
        run = reference(options.steps, f"game.engine={engine}")
        rows[engine] = run.speed(), run.memory_mb
        if engine == "native":
            floor = figures_of(Path(__file__).with_name("floor.py"))  # at once, as speed drifts
            print(
                f"floor: {floor['speed']:,.0f} steps/s, from {floor['physics'] * 1e6:.1f} us of "
                f"physics and {floor['products'] * 1e6:.1f} us of products; "
                f"{run.speed() / floor['speed']:.0%} of it is reached"
            )
            # With no lag, the workers and the learner take turns, as the peer's do.
            turns = reference(options.steps, "game.engine=native", "workers.max_lag=0").lines[2:]
            steps = turns[-1]["steps"] - turns[0]["steps"]
            collecting[engine] = steps / sum(line["seconds/waiting"] for line in turns[1:])
    first_speed, first_memory = next(iter(rows.values()))
    for name, (speed, memory) in rows.items():
        print(
            f"{name:12} {speed:9,.0f} steps/s {speed / first_speed:5.1f}x"
            f" {memory:8,.0f} MB {memory / first_memory:5.2f}x"
        )
    for name, speed in collecting.items():
        ratio = speed / next(iter(collecting.values()))
        print(f"{name:12} {speed:9,.0f} steps/s {ratio:5.1f}x, collecting alone")


if __name__ == "__main__":
    main()
