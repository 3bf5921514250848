"""Plays a run's milestone checkpoints against yardsticks, and draws its share against its hours.

The results are kept in the run's folder, so it can be run again while the run goes on.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import scrim
from scrim.storage.bundle import read_metadata
from scrim.storage.checkpoints import Checkpoints, is_milestone


def measured(checkpoint: Path, rival: str, points: int, folder: Path) -> dict:
    saved, name = read_metadata(checkpoint), rival.partition(":")[0]
    file = folder / f"{saved['steps']}-{name}-{points}.json"
    if not file.exists():
        result = scrim.match(checkpoint, rival, points=points, seed=1)
        file.write_text(json.dumps(result), encoding="utf-8")
    result = json.loads(file.read_text(encoding="utf-8"))
    share, (low, high), hours = result["share"], result["share_interval"], saved["seconds"] / 3600
    print(
        f"{hours:.2f} hours, {saved['steps']:,} steps, {name}: {share:.1%}, {low:.1%} to {high:.1%}"
    )
    return {"hours": hours, "steps": saved["steps"], "shares": (share, low, high)}


def draw(curves: dict[str, list[dict]], out: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, rows in curves.items():
        hours, (share, low, high) = [row["hours"] for row in rows], _percent(rows)
        (line,) = axes.plot(hours, share, "o-", markersize=4, label=f"against {name.title()}")
        axes.fill_between(hours, low, high, color=line.get_color(), alpha=0.15, lw=0)
    axes.axhline(50, color="0.35", linestyle=":", linewidth=1)
    axes.set(xlabel="hours of training", ylabel="% of the goals, with 95% interval")
    axes.set(xlim=(0, None), ylim=(0, None))
    pace = rows[-1]["steps"] / 1e6 / hours[-1]
    steps = axes.secondary_xaxis("top", functions=(lambda h: h * pace, lambda s: s / pace))
    steps.set_xlabel("millions of steps, at the run's mean speed")
    axes.grid(alpha=0.2)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(out, dpi=110)


def _percent(rows: list[dict]) -> np.ndarray:
    return 100 * np.array([row["shares"] for row in rows]).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="trained with checkpoints.milestone_steps")
    parser.add_argument("--against", nargs="+", default=["necto", "element"], metavar="PLAYER")
    parser.add_argument("--points", type=int, default=1024)
    parser.add_argument("--every", type=int, default=1, help="2 plays every second milestone")
    options = parser.parse_args()
    milestones = list(filter(is_milestone, Checkpoints(options.run / "checkpoints").paths()))
    if not (milestones := milestones[options.every - 1 :: options.every]):
        parser.error("the run has no milestones yet")
    (results := options.run / "strength").mkdir(exist_ok=True)
    curves = {
        rival.partition(":")[0]: [measured(m, rival, options.points, results) for m in milestones]
        for rival in options.against
    }
    draw(curves, results / "strength.png")
    print(f"The chart is {results / 'strength.png'}.")
