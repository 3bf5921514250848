"""A population of tanks that starts with half its learning rates absurd. It is not timed."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from measuring import SCRIM, settings

import scrim

SANE = {"sane_1": 5e-4, "sane_2": 1e-3, "sane_3": 1.5e-3, "sane_4": 2e-3}
ABSURD = {"frozen_1": 1e-9, "frozen_2": 1e-7, "wild_1": 0.3, "wild_2": 3.0}
GAMES = 1000


def evolve(out: Path, rounds: int, extra: list[str]) -> dict:
    rates = [
        f"population.members.{name}.ppo.{network}_lr={rate}"
        for name, rate in (SANE | ABSURD).items()
        for network in ("actor", "critic")
    ]
    command = [*SCRIM, "population", "tanks", "--out", str(out), "--rounds", str(rounds), "--json"]
    done = subprocess.run([*command, *settings(*rates, *extra)], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def measure(out: Path, rounds: int, extra: list[str]) -> None:
    first = evolve(out, 1, extra)
    if first["round"] != 1:
        raise SystemExit(f"{out} is past its first round. Choose another --out.")
    # Of the two in the middle after the first round, the better one, as it was then.
    median = first["standings"][len(first["standings"]) // 2 - 1]["name"]
    with tempfile.TemporaryDirectory() as scratch:
        then = Path(scratch, "median.safetensors")
        then.write_bytes((out / "members" / median / "policy.safetensors").read_bytes())
        last = evolve(out, rounds, extra)
        for family, rate in ABSURD.items():
            ends = [member["replaced"] for member in last["lineage"] if member["family"] == family]
            fate = "lives on" if None in ends else f"died out in round {max(ends)}"
            print(f"{family}, at a rate of {rate:g}: {fate}")
        for play, temperature in (("sampled", 1.0), ("greedy", 0.0)):
            result = scrim.match(out, then, games=GAMES, temperature=temperature)
            (won, lost), drawn = result["wins"], result["draws"]
            print(
                f"{last['best']} after round {rounds} against the starting median, {median}, "
                f"{play}: {won} won, {lost} lost, {drawn} drawn"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--out", type=Path, help="Keep the population in this folder.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options.out or Path(folder, "population"), options.rounds, options.set)
