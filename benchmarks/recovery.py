"""What the preset recovery reaches in its time."""

import argparse

import numpy as np
from measuring import settings, train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", default="5")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    lines = train("recovery", "--minutes", options.minutes, *settings(*options.set)).lines
    share, seconds = (
        np.mean([line[f"game/{name}"] for line in lines[-20:]])
        for name in ("touched_share", "episode_seconds")
    )
    print(f"{lines[-1]['steps']:,} steps; reaches the ball in {share:.1%}, in {seconds:.1f} s")
