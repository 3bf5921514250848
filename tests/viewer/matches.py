"""Matches for the viewer's tests: ticked by hand, or served from a thread."""

import contextlib
import threading
from types import SimpleNamespace

from scrim.viewer.live.lineup import Lineup
from scrim.viewer.live.scenarios import Subject
from scrim.viewer.live.server import MatchServer
from scrim.viewer.live.viewer import Viewer
from scrim.viewer.server import WebServer
from tests.running import SMALL

SMALL_WINDOW = {"width": 480, "height": 420}  # each pixel is drawn by the CPU
TANKS = {key: value for key, value in SMALL.items() if not key.startswith("game.")}


def set_up(lineup, **options):
    """Gives the match, its loader, and what they say."""
    said = []
    if isinstance(lineup, Subject):
        live = Viewer(said.append, **options).set_up_episodes(lineup)
        return SimpleNamespace(live=live, said=said)
    live, loader = Viewer(said.append, **options).set_up(lineup)
    loader.reload()
    return SimpleNamespace(live=live, loader=loader, said=said)


def versus(a, b):
    return Lineup(([str(a)], [str(b)]))


def against(*opponents, mates=(), side=0):
    return Lineup.around(side, list(map(str, mates)), list(map(str, opponents)))


def play_until(live, condition, ticks=5000):
    for _ in range(ticks):
        live.tick()
        if condition(frame := live.frame()):
            return frame
    raise AssertionError("it never happened")


@contextlib.contextmanager
def served(lineup, **options):
    match, stop = set_up(lineup, **options), threading.Event()
    match_server = MatchServer(match.live)
    thread = threading.Thread(target=match_server.run, args=(stop.is_set,))
    with WebServer(match_server.site) as server:
        match.url = server.url
        thread.start()
        try:
            yield match
        finally:
            stop.set()
            thread.join()
