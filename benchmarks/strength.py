"""The starter preset from nothing, with each observation, against the chaser."""

import argparse
import tempfile
from pathlib import Path

from measuring import settings, train

import scrim


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", default="5")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--observations", nargs="+", default=["relative", "default"])
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.observations:
            out = Path(options.keep or scratch, name)
            changes = settings(f"game.observation={name}", f"seed={options.seed}")
            run = train("starter", "--minutes", options.minutes, *changes, out=out)
            result = scrim.match(out, "chaser", games=20)
            ours, theirs = result["goals"]
            touching = (line for line in run.lines if line["game/touches_per_minute"] >= 10)
            learned = next((f"{line['steps']:,} steps" for line in touching), "never")
            print(
                f"{name:9} {run.lines[-1]['steps']:,} steps; 10 touches a minute: {learned}; "
                f"wins {result['wins']}, goals {ours}-{theirs}, {ours / (ours + theirs):.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
