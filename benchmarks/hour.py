"""An hour from nothing, and an hour from Nexto: their strength over time, speed and memory.

`train` wants a quiet machine. `play` and `draw` work from the files that it leaves in the folder.
"""

import argparse
import json
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from matplotlib.figure import Figure
from measuring import SCRIM, Measured, memory_mb, read_metrics, settings

import scrim

MARKS = (2, 5, 10, 20, 30, 45, 60)  # minutes
DISTILLING = 10  # minutes of the student's hour
RIVALS = {"starter": ("necto", "element"), "student": ("necto", "nexto")}
TITLES = {"starter": "From nothing", "student": "Distilled from Nexto, then trained"}
COLOURS = {"element": "C2", "necto": "C0", "nexto": "C3"}
POINTS = 1024


def train(name: str, folder: Path, options: argparse.Namespace) -> None:
    stages = [(["train", "starter"], options.minutes)]
    if name == "student":
        stages = [
            (["distill", options.nexto], DISTILLING),
            (["train"], options.minutes - DISTILLING),
        ]
    (folder / "marks").mkdir(parents=True)
    for command, minutes in stages:
        limits = ["--out", str(folder / "run"), "--minutes", str(minutes)]
        _follow([*SCRIM, *command, *limits, *settings(*options.set)], folder)


def _follow(command: list[str], folder: Path) -> None:
    """Notes the memory, and keeps the policy that is saved at each minute."""
    learner, policy = psutil.Popen(command), folder / "run" / "policy.safetensors"
    saved, running = None, True
    while running:
        time.sleep(5)
        running = learner.poll() is None
        if not (status := folder / "run" / "status.json").exists():
            continue
        minute = json.loads(status.read_text("utf-8"))["seconds"] / 60
        if running:
            with (folder / "memory.txt").open("a") as memory:
                print(minute, memory_mb(learner), file=memory)
        if saved != (saved := policy.stat().st_mtime):
            shutil.copy(policy, folder / "marks" / f"{round(minute)}.safetensors")
    if learner.returncode:
        sys.exit(f"{' '.join(command)} failed")


def play(name: str, folder: Path, options: argparse.Namespace) -> None:
    for minute in MARKS:
        policy = folder / "marks" / f"{minute}.safetensors"
        for rival in RIVALS[name] if policy.exists() else ():
            if not (file := policy.with_name(f"{minute}-{rival}.json")).exists():
                result = scrim.match(policy, getattr(options, rival), points=POINTS)
                file.write_text(json.dumps(result))
            steps, result = scrim.load_policy(policy).steps, json.loads(file.read_text())
            print(f"{name}, {minute} minutes, {steps:,} steps, {rival}: {summary(result)}")
    lines, (minutes, memory) = read_metrics(folder / "run"), np.loadtxt(folder / "memory.txt").T
    for start in range(0, round(minutes[-1]), 10):
        run = Measured([line for line in lines if 0 <= line["seconds"] / 60 - start < 10], 0)
        typical = np.median(memory[(start <= minutes) & (minutes < start + 10)])
        print(f"{name}, from minute {start}: {run.speed():,.0f} steps/s, {typical:,.0f} MB")


def goal_share(result: dict) -> tuple[float, float, float]:
    return result["share"], *result["share_interval"]


def summary(result: dict) -> str:
    return "goals {}-{}, {:.1%} ({:.1%} to {:.1%})".format(*result["goals"], *goal_share(result))


def draw(folder: Path, out: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = dict(zip(RIVALS, figure.subplots(1, 2, sharey=True), strict=True))
    for name, axes in panels.items():
        for rival in RIVALS[name]:
            files = {minute: folder / name / "marks" / f"{minute}-{rival}.json" for minute in MARKS}
            results = {
                m: json.loads(file.read_text()) for m, file in files.items() if file.exists()
            }
            share, low, high = 100 * np.array([goal_share(r) for r in results.values()]).T
            label = f"against {rival.title()}"
            axes.plot(list(results), share, "o-", color=COLOURS[rival], markersize=4, label=label)
            axes.fill_between(list(results), low, high, color=COLOURS[rival], alpha=0.15, lw=0)
        axes.set(title=TITLES[name], xlabel="minutes", xlim=(0, 61), ylim=(0, 102))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
        axes.legend(frameon=False)
    panels["starter"].set_ylabel("% of the goals, with 95% interval")
    panels["student"].axvline(DISTILLING, color="0.35", linestyle=":")
    panels["student"].text(DISTILLING + 1, 94, "PPO begins", color="0.35")
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parts = ["train", "play", "draw"]
    parser.add_argument("--do", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--minutes", type=int, default=60, help="of each run, in all")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    for bot in COLOURS:
        parser.add_argument(f"--{bot}", default=bot, help=f"or {bot}:FILE")
    arguments = parser.parse_args()
    for part in (train, play):
        for name in arguments.only if part.__name__ in arguments.do else ():
            part(name, arguments.folder / name, arguments)
    if "draw" in arguments.do:
        draw(arguments.folder, arguments.folder / "strength.png")
