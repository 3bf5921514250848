"""Matches for the viewer's tests: ticked by hand, or served from a thread."""

import contextlib
import threading
from types import SimpleNamespace

from scrim.viewer.match.broadcast import MatchServer
from scrim.viewer.match.hosting import Showing
from scrim.viewer.match.lineup import Lineup
from scrim.viewer.server import Server
from tests.running import SMALL

SMALL_WINDOW = {"width": 480, "height": 420}  # each pixel is drawn by the CPU
TANKS = {key: value for key, value in SMALL.items() if not key.startswith("game.")}


def set_up(lineup, **options):
    """Gives the match, its follower, and what they say."""
    said = []
    live, follower = Showing(said.append, **options).set_up(lineup)
    follower.catch_up()
    return SimpleNamespace(live=live, follower=follower, said=said)


def versus(a, b):
    return Lineup(([str(a)], [str(b)]))


def against(*rivals, mates=(), side=0):
    return Lineup.around(side, list(map(str, mates)), list(map(str, rivals)))


def play_until(live, condition, ticks=5000):
    for _ in range(ticks):
        live.tick()
        if condition(frame := live.frame()):
            return frame
    raise AssertionError("it never happened")


@contextlib.contextmanager
def served(lineup, **options):
    match, stop = set_up(lineup, **options), threading.Event()
    broadcast = MatchServer(match.live)
    thread = threading.Thread(target=broadcast.run, args=(stop.is_set,))
    with Server(broadcast.site) as server:
        match.url = server.url
        thread.start()
        try:
            yield match
        finally:
            stop.set()
            thread.join()
