"""An exported bot against the chaser, through RLBot's protocol, beside `scrim match`."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import SCRIM

import scrim
from scrim.games.registry import open_game
from scrim.games.rocket.field import TICKS_PER_SECOND
from tests.export.rlbot.stadium import Stadium, bot_process


def answer_times(seconds: list[float]) -> str:
    median, high, worst = 1000 * np.percentile(seconds, [50, 99, 100])
    return (
        f"{len(seconds):,} answers: median {median:.2f} ms, 99th percentile {high:.2f} ms, "
        f"worst {worst:.1f} ms"
    )


def print_result(label: str, wins: list[int], goals: list[int]) -> None:
    share = goals[0] / max(sum(goals), 1)
    print(f"{label:12} wins {wins[0]} - {wins[1]}, goals {goals[0]} - {goals[1]} ({share:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", help="a trained 1v1 run or policy file")
    parser.add_argument("--games", type=int, default=8)
    parser.add_argument("--match-games", type=int, default=100)
    parser.add_argument("--drops", type=float, default=0.05)
    parser.add_argument("--seconds", type=float, default=30, help="of play in real time")
    parser.add_argument("--kickoff", action="store_true")
    options = parser.parse_args()
    game = open_game(scrim.load_policy(options.player).game)

    def stadium(seed: int) -> Stadium:
        return Stadium(game.full_games("1v1", 1, seed), seed % 2, [0, 1], options.drops, seed)

    with tempfile.TemporaryDirectory() as scratch:
        folder, scores, seconds = Path(scratch, "bot"), [], []
        export = [*SCRIM, "export", options.player, "--to", "rlbot", "--out", str(folder)]
        subprocess.run(export + ["--kickoff"] * options.kickoff, check=True)
        for number in range(options.games):
            match, team = stadium(number), number % 2
            with bot_process(folder, team, team) as link:
                while not match.over:
                    match.tick(link.ask)
            scores.append(match.game.state.score[0, [team, 1 - team]].astype(int))
            seconds += link.seconds
        # Between real ticks the bot sleeps, and its caches go cold.
        match = stadium(0)
        with bot_process(folder, 0, 0) as link:
            began = time.perf_counter()
            for tick in range(round(options.seconds * TICKS_PER_SECOND)):
                time.sleep(max(began + tick / TICKS_PER_SECOND - time.perf_counter(), 0))
                match.tick(link.ask)
    leads = np.subtract(*np.transpose(scores))
    print(f"{game.engine} engine, {options.drops:.0%} of packets dropped")
    print_result("RLBot bot", [sum(leads > 0), sum(leads < 0)], np.sum(scores, axis=0).tolist())
    direct = scrim.match(options.player, "chaser", mode="1v1", games=options.match_games)
    print_result("scrim match", direct["wins"], direct["goals"])
    print(f"at full speed, {answer_times(seconds)}")
    print(f"in real time, {answer_times(link.seconds)}")


if __name__ == "__main__":
    main()
