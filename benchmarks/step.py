"""What a step of `starter`'s game costs beside its physics, for a batch of each size.

`ace` drives, so the play is real, and its network is not counted. A small batch is what search and
the exported bot pay, and is mostly Python's cost for each call. A large one is what a worker pays.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

import scrim
from scrim.config import loading
from scrim.config.validation import check
from scrim.games.registry import open_game
from scrim.games.rocket.engines.native import NativeEngine
from scrim.metrics import MetricsAccumulator

STEPS = 50_000_000  # where the schedules stand: every start and reward is in use
WARM_UP = 30  # decisions
seconds = Counter[str]()


def timed(part: str, call: Callable[..., Any], *arguments: object) -> Any:
    started = time.thread_time()
    result = call(*arguments)
    seconds[part] += time.thread_time() - started
    return result


def measure(mode: str, count: int, decisions: int) -> dict[str, float]:
    """Microseconds a seat, for each part of a step."""
    ace, game = scrim.load_policy("ace"), open_game(check(loading.read("starter"), "starter").game)
    matches = game.episodes(mode, count, 0, STEPS)
    rewards, stats = game.reward_manager(matches), MetricsAccumulator()
    seats = np.ones((count, len(matches.teams)), bool)
    flat = np.flatnonzero(seats)
    for decision in range(WARM_UP + decisions):
        if decision == WARM_UP:
            seconds.clear()
        actions = ace.act(timed("observations", game.observe, matches))
        timed("stepping", game.control, matches, flat, actions)
        timed("stepping", matches.step, game.tick_skip)
        dones = timed("endings", matches.check_done)
        timed("rewards", rewards.compute, seats, dones, STEPS, stats)
        if (over := dones.over).any():
            timed("resets", matches.reset, over, STEPS)
            timed("resets", rewards.reset, over)
    seconds["stepping"] -= seconds["physics"]
    return {part: total / decisions / seats.size * 1e6 for part, total in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, nargs="+", default=[6, 256, 2000])
    parser.add_argument("--mode", default="1v1")
    options, step = parser.parse_args(), NativeEngine.step
    NativeEngine.step = lambda *arguments: timed("physics", step, *arguments)
    for count in options.matches:
        parts = measure(options.mode, count, max(min(1500, 60_000 // count), 30))
        physics = parts.pop("physics")
        rest = sum(parts.values())
        print(
            f"{count} matches: a step takes {1 + rest / physics:.2f} times its physics. In us a "
            f"seat, physics {physics:.1f} and the rest {rest:.1f}:",
            ", ".join(f"{part} {cost:.2f}" for part, cost in parts.items()),
        )


if __name__ == "__main__":
    main()
