"""How many games it takes to rank 30 simulated players, by Scrim's pairing and by chance."""

import statistics

import measuring  # noqa: F401 (it finds the tests)

from scrim.league.evaluation import GAMES
from tests.league.simulated import games_needed


def main() -> None:
    for batch in (1, GAMES):
        for name, at_random in (("by uncertainty", False), ("at random", True)):
            needed = [games_needed(seed, at_random, batch) for seed in range(100)]
            print(
                f"{batch} a pair, {name:14}: median {statistics.median(needed):.0f} games, "
                f"mean {statistics.mean(needed):.0f}, most {max(needed)}"
            )


if __name__ == "__main__":
    main()
