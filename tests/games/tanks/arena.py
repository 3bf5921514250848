"""Tanks put where a test wants them."""

import json

import numpy as np

from scrim.games.tanks.game import Tanks
from scrim.games.tanks.settings import TankSettings

STILL = (0, 0, 0, 0, 0)


def tanks(**settings):
    return Tanks(TankSettings(**settings))


def level_table(walls=(), xs=range(-10, 10), ys=range(-6, 6)):
    """A level with these (x, y) walls and no others."""
    dims = {"minX": xs[0], "maxX": xs[-1], "minY": ys[0], "maxY": ys[-1]}
    floor = {str(x): list(ys) for x in xs}
    columns = {str(x): [y for y in ys if (x, y) in walls] for x in xs}
    return {
        "Floor": {"dims": dict(dims), "tileID": 0} | floor,
        "Walls": {"dims": dims, "tileID": 1} | columns,
    }


def level(*arguments, **options):
    return json.dumps(level_table(*arguments, **options))


def duel(first, second, walls=()):
    matches = tanks(level=level(walls)).full_games("1v1", 1, seed=0)
    matches.state.position[0] = first, second
    return matches


def play(matches, first, second=STILL, ticks=10):
    matches.control(np.arange(2), np.array([first, second], np.float32))
    matches.step(ticks)
    return matches.check_done()


def scramble(matches, rng, decisions):
    """Plays at random, mostly firing."""
    for _ in range(decisions):
        actions = rng.uniform(-1, 1, (2 * matches.count, 5)) + np.array([0, 0, 0, 0, 1])
        matches.control(np.arange(len(actions)), actions)
        matches.step(10)
