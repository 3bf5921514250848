"""What drills cost in speed, and what each drill preset reaches in its time."""

import argparse
from statistics import fmean, median

from extras import QUIET
from measuring import settings, train


def cost(drills: str, steps: str, rounds: int, others: list[str]) -> None:
    """In turns, since speed drifts."""
    ratios = []
    for _ in range(rounds):
        plain, drilled = (
            train("--from", "ace", "--steps", steps, *settings(*QUIET, *own), *others).speed()
            for own in ([], [f"game.drills={{{drills}}}"])
        )
        ratios.append(drilled / plain)
        print(f"plain {plain:,.0f} steps/s; with drills {drilled:,.0f}: {ratios[-1]:.0%}")
    print(f"median: {median(ratios):.0%}")


def learning(preset: str, steps: str, others: list[str]) -> None:
    lines = train(preset, "--steps", steps, *others).lines
    found = []
    for name in sorted({name for line in lines for name in line}):
        if name.startswith(("success/", "difficulty/", "game/success_rate")):
            values = [line[name] for line in lines if name in line]
            found.append(f"{name} {fmean(values[-10:]):.2f}")
    print(f"{preset}: {lines[-1]['steps']:,} steps in {lines[-1]['seconds']:.0f} s;", *found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", help="with none, it measures the cost")
    parser.add_argument("--drills", default="aerials=0.25", help="whose cost to measure")
    parser.add_argument("--steps", default="1e6")
    parser.add_argument("--rounds", type=int, default=3)
    options, others = parser.parse_known_args()  # the others go to `scrim train`
    if options.preset:
        learning(options.preset, options.steps, others)
    else:
        cost(options.drills, options.steps, options.rounds, others)
