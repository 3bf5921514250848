"""What a league costs: beside plain self-play, and as its pool grows. And the modes' shares."""

import argparse
import statistics
import tempfile
from pathlib import Path

from measuring import Measured, settings, train

import scrim
from scrim.storage.pool import Pool

LEAGUE = ["league.pool_every=2", "league.past_share=0.2", "league.evaluation_share=0.05"]


def cost() -> None:
    plain = train("reference", "--steps", "1.5e6", *settings("game.statistics=false"))
    league = train("reference", "--steps", "1.5e6", *settings(*LEAGUE))
    print(
        f"self-play {plain.speed():,.0f} steps/s; with pool, evaluation and statistics "
        f"{league.speed():,.0f}, {league.speed() / plain.speed():.0%}"
    )


def with_pool(size: int) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "run")
        scrim.train("reference", out, steps=0)
        pool, policy = Pool(out / "pool"), scrim.load_policy(out).bundle()
        for _ in range(size):
            pool.add_copy("bot", policy)
        return train("reference", "--steps", "1.2e6", *settings(*LEAGUE), out=out)


def pool_size() -> None:
    for size, run in {size: with_pool(size) for size in (100, 1000)}.items():
        league = statistics.median(line["seconds/league"] for line in run.lines)
        print(
            f"pool of {size:5,}: {run.memory_mb:,.0f} MB, {50_000 / run.speed():.3f} s an update, "
            f"{league * 1000:.1f} ms of it in the league"
        )


def mode_shares() -> None:
    weights = {"1v1": 0.5, "2v2": 0.3, "3v3": 0.2}
    changes = settings(*(f"game.modes.{mode}={weight}" for mode, weight in weights.items()))
    run = train("league", "--steps", "1e6", *changes)
    for mode, weight in weights.items():
        share = run.total(f"mode_steps/{mode}") / run.lines[-1]["steps"]
        print(f"{mode}: weight {weight:.1%}, share of the steps {share:.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cost, pool_size, mode_shares)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name in parser.parse_args().only:
        parts[name]()
