"""An export that searches, through RLBot's client, with 5% of the packets lost.

With --seconds it plays in real time, and says how many searches were in time. Otherwise each is
waited for, and begins as early as on a slow PC, so that many points can be played on a busy one.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import SCRIM
from rlbot_bot import answer_times

from scrim.export.rlbot.bot import LOCKSTEP
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.rlbot.packets import Feed
from scrim.hardware.machine import one_thread
from scrim.players.resolve import resolve_player
from scrim.players.share import Share
from tests.export.rlbot.stadium import BREAK, bot_process

DROPS = 0.05
GAME = open_game(DEFAULT_GAME)


def ticks_of_points(link, team, opponent, starts, scores):
    """Yields before each tick, and adds each point's goals to `scores`."""
    feed, frame, rng = Feed(["", ""]), 0, np.random.default_rng(team)
    for start, score in zip(starts, scores, strict=True):
        point, dones = GAME.points("1v1", start[None], seed=0), None
        for phase in BREAK:
            link.ask(feed.packet(point.state, phase, frame := frame + 1))
        while not (dones and dones.over[0]):
            yield
            packet = feed.packet(point.state, feed.phase(point.state), frame := frame + 1)
            if rng.random() >= DROPS:
                point.control(np.array([team]), np.array([link.ask(packet)]))
            if point.age[0] % opponent.tick_skip == 0:
                opponent.act(point, np.array([1 - team]))
            point.step(1)
            dones = None if point.age[0] % opponent.tick_skip else point.check_done()
        score += dones.score[0, [team, 1 - team]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", help="such as ace+search")
    parser.add_argument("opponent")
    parser.add_argument("--points", type=int, default=128)
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.seconds:
        os.environ[LOCKSTEP] = "1"
    opponent = resolve_player(options.opponent).player(GAME, 0.0, 0)
    starts = GAME.point_starts("1v1", "open", options.points // 2, options.seed)
    scores = np.zeros((len(starts), 2), int)
    with tempfile.TemporaryDirectory() as scratch, one_thread():
        folder = Path(scratch, "bot")
        export = ["export", options.player, "--to", "rlbot", "--out", folder]
        subprocess.run([*SCRIM, *export], check=True)
        for team in [0] if options.seconds else [0, 1]:
            with bot_process(folder, team, team) as link:
                began = time.perf_counter()
                for tick, _ in enumerate(ticks_of_points(link, team, opponent, starts, scores)):
                    if options.seconds:
                        time.sleep(max(began + tick / TICKS_PER_SECOND - time.perf_counter(), 0))
                        if tick > options.seconds * TICKS_PER_SECOND:
                            break
            print(link.output.strip().splitlines()[-1], answer_times(link.seconds), sep="\n")
            print(f"goals {scores.sum(axis=0)}, share {Share.of(scores)}", flush=True)


if __name__ == "__main__":
    main()
