"""What the presets reach in their time: starter, recovery, and a student of Nexto."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measuring import SCRIM, read_metrics, settings, train

import scrim


def against(run: Path, rival: str, games: int) -> str:
    result = scrim.match(run, rival, games=games)
    (ours, theirs), (low, high) = result["goals"], result["interval"]
    return (
        f"{read_metrics(run)[-1]['steps']:,} steps; against {rival.partition(':')[0]}, wins "
        f"{result['wins']} (score {low:.0%} to {high:.0%}), goals {ours}-{theirs}, "
        f"{ours / (ours + theirs):.0%}"
    )


def starter(out: Path, options: argparse.Namespace) -> str:
    run = train("starter", "--minutes", options.minutes or "5", *settings(*options.set), out=out)
    touching = (line for line in run.lines if line["game/touches_per_minute"] >= 10)
    learned = next((f"{line['steps']:,} steps" for line in touching), "never")
    return f"{against(out, 'chaser', 40)}; 10 touches a minute: {learned}"


def recovery(out: Path, options: argparse.Namespace) -> str:
    run = train("recovery", "--minutes", options.minutes or "10", *settings(*options.set), out=out)
    share, seconds = (
        np.mean([line[f"game/{name}"] for line in run.lines[-20:]])
        for name in ("touched_share", "episode_seconds")
    )
    return f"{run.lines[-1]['steps']:,} steps; reaches the ball in {share:.1%}, in {seconds:.1f} s"


def student(out: Path, options: argparse.Namespace) -> str:
    limits = ["--out", str(out), "--minutes", options.minutes or "10", *settings(*options.set)]
    subprocess.run([*SCRIM, "distill", options.nexto, *limits], check=True, capture_output=True)
    return against(out, options.necto, 40)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (starter, recovery, student)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--minutes", help="in place of 5, 10 and 10")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--necto", default="necto", help="or necto:FILE")
    parser.add_argument("--nexto", default="nexto", help="or nexto:FILE")
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            print(
                f"{name}: {parts[name](Path(arguments.keep or scratch, name), arguments)}",
                flush=True,
            )
