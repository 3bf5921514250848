"""A population of tanks that starts with half its learning rates absurd. It is not timed."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from measuring import SCRIM, settings

import scrim

SANE = {"low": 5e-4, "usual": 1e-3, "high": 2e-3}
ABSURD = {"frozen": 1e-8, "wild": 0.3, "wilder": 3.0}
# Six members and more learning from each step, so that it takes minutes of one core.
SMALL = ["population.size=6", "ppo.iteration_steps=8192", "ppo.epochs=2"]
GAMES = 1000


def evolve(out: Path, rounds: int, extra: list[str]) -> dict:
    rates = [
        f"population.members.{name}.ppo.{network}_lr={rate}"
        for name, rate in (SANE | ABSURD).items()
        for network in ("actor", "critic")
    ]
    command = [*SCRIM, "population", "tanks", "--out", str(out), "--rounds", str(rounds), "--json"]
    command += settings(*SMALL, *rates, *extra)
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def measure(out: Path, rounds: int, extra: list[str]) -> None:
    median = out / "starting-median.safetensors"
    if not median.exists():
        # Of the two in the middle after the first round, the better one, as it was then.
        name = evolve(out, 1, extra)["standings"][len(SANE) - 1]["name"]
        shutil.copy(out / "members" / name / "policy.safetensors", median)
    report = evolve(out, rounds, extra)
    for family, rate in ABSURD.items():
        ends = [member["replaced"] for member in report["lineage"] if member["family"] == family]
        fate = "lives on" if None in ends else f"died out in round {max(ends)}"
        print(f"{family}, at a rate of {rate:g}: {fate}")
    for play, temperature in (("sampled", 1.0), ("greedy", 0.0)):
        result = scrim.match(out, median, games=GAMES, temperature=temperature)
        (won, lost), drawn = result["wins"], result["draws"]
        print(
            f"The best after round {report['round']} against the starting median, {play}: "
            f"{won} won, {lost} lost, {drawn} drawn"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--out", type=Path, help="Keep the population in this folder.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options.out or Path(folder, "population"), options.rounds, options.set)
