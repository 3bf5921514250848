"""What each drill preset reaches in its time."""

import argparse

import numpy as np
from measuring import settings, train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["kickoff", "aerial", "pinch", "recovery"])
    parser.add_argument("--minutes", default="5")
    parser.add_argument("--steps", default="1e9", help="for a busy machine, with more minutes")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    limits = ["--minutes", options.minutes, "--steps", options.steps]
    for preset in options.presets:
        lines = train(preset, *limits, *settings(*options.set)).lines
        lines = [line for line in lines if "game/success_rate" in line]
        rates = [line["game/success_rate"] for line in lines]
        found = {k: v for line in lines for k, v in line.items() if k.startswith("difficulty/")}
        levels = "".join(f"; {name} is {level:.2f}" for name, level in found.items())
        print(
            f"{preset}: {lines[-1]['steps']:,} steps; success rose from {np.mean(rates[:10]):.1%} "
            f"to {np.mean(rates[-20:]):.1%}{levels}"
        )
