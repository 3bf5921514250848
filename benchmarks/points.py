"""Points: the community's bots against each other, the cost of a match, and the interval."""

import argparse
import tempfile
import time

import numpy as np

import scrim
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.players.share import Share


def line(result: dict) -> str:
    low, high = result["share_interval"]
    return f"{result['share']:.1%} ({low:.1%} to {high:.1%}), goals {result['goals']}"


def bots(options: argparse.Namespace) -> None:
    for name, target in (("nexto", "80% to 94%"), ("element", "27% to 45%")):
        result = scrim.match(getattr(options, name), options.necto, points=768)
        print(f"{name} against necto in open play: {line(result)}; expected {target}", flush=True)


def games(options: argparse.Namespace) -> None:
    for seed in (0, 1):
        result = scrim.match(options.element, options.necto, games=40, seed=seed)
        print(f"element against necto, 40 games, seed {seed}: {line(result)}", flush=True)


def cost(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not (policy := options.policy):
            scrim.train("starter", policy := f"{folder}/run", steps=1_000_000)
        started, used = time.perf_counter(), time.process_time()
        result = scrim.match(policy, options.necto, points=768)
    seconds, cpu = time.perf_counter() - started, time.process_time() - used
    print(f"768 points against necto: {seconds:.1f} s, {cpu:.1f} s of CPU; {line(result)}")


def coverage(options: argparse.Namespace) -> None:
    """Takes one long match as the truth, and draws shorter ones from its samples."""
    players = [resolve_player(options.element), resolve_player(options.necto)]
    outcome = MatchConfig.choose(players, None, None, "auto", 0.0, points=2048).play(*players, 0)
    samples, truth, rng = outcome.by_sample(outcome.scores), outcome.share, np.random.default_rng(0)
    for points in (20, 100, 768):
        shares = [Share.of(rng.choice(samples, points // 2)) for _ in range(4000)]
        covered = np.mean([share.low <= truth.value <= share.high for share in shares])
        print(f"matches of {points} points: the interval holds the truth in {covered:.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bots, games, cost, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--do", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--policy", help="a small policy; by default, starter after 1M steps")
    for bot in ("nexto", "necto", "element"):
        parser.add_argument(f"--{bot}", default=bot, help=f"or {bot}:FILE")
    arguments = parser.parse_args()
    for part in arguments.do:
        parts[part](arguments)
