import json
from pathlib import Path

import numpy as np
import pytest

from scrim.errors import UserError
from scrim.games.tanks.level_files import BUILT_IN
from tests.games.tanks.arena import level, level_table, scramble, tanks


def load(text, encoding="utf-8"):
    Path("mine.json").write_bytes(text.encode(encoding))
    return tanks(level="mine.json").level


def changed(*path, to=None):
    table = inner = level_table()
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = to
    if to is None:
        del inner[path[-1]]
    return json.dumps(table)


@pytest.mark.parametrize(("name", "walls"), [("default", 0), ("custom1", 16), ("nowin_test", 16)])
def test_the_original_levels_load_as_they_are(shared, name, walls):
    found = tanks(level=str(shared / "tanks" / f"{name}.json")).level
    assert (found.corner, found.walls.shape) == ((-10, -6), (12, 20))
    assert (found.floor.sum(), found.walls.sum()) == (128, 112 + walls)


def test_no_tank_spawns_in_a_wall(shared):
    game = tanks(level=str(shared / "tanks" / "nowin_test.json"))
    y = abs(game.full_games("1v1", 2000, seed=0).state.position[..., 1])
    assert ((y < 0.75) | (y > 2.25)).all()  # walls cover 1 to 2, and the hull is 0.5 high
    assert (y < 0.75).any() and (y > 2.25).any()


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_level_is_fair_and_can_be_won(name):
    game = tanks(level=f" {name.upper()} ")
    assert (game.level.walls == game.level.walls[::-1, ::-1]).all()
    matches = game.full_games("1v1", 200, seed=0)
    scramble(matches, np.random.default_rng(0), 150)
    assert matches.dead.any()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_level_loads_as_people_save_it(encoding):
    text = json.dumps(level_table([(2, 3)]) | {"note": 'a ", ] b'}, indent=2)
    text = text.replace("\n  }", ",\n  }").replace("\n    ]", ",\n    ]").replace("\n", "\r\n")
    text = text.replace('"Walls"', '" walls"').replace("minX", "MINX").replace(": -10,", ": -1e1,")
    assert np.argwhere(load(text, encoding).walls).tolist() == [[9, 12]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (changed("Walls"), "the key Walls is missing"),
        (changed("Floor", "tileID"), "the key Floor.tileID is missing"),
        (changed("Walls", "dims", "maxY"), "the key Walls.dims.maxY is missing"),
        (changed("Walls", "3"), 'Walls has no column "3"'),
        (changed("Walls", "dims", to=[1]), "Walls.dims must be a table"),
        (changed("Walls", "dims", "maxX", to=10**9), "size of at most 128"),
        (changed("Floor", "dims", "minY", to=6), "in that order"),
        (changed("Walls", "dims", "minX", to="left"), "Walls.dims.minX: expected a whole number"),
        (changed("Walls", "3", to=[0.5]), 'column "3": expected a whole number'),
        (changed("Walls", "3", to=4), 'column "3": expected a list'),
        (changed("Walls", "3", to=[6]), r"tile at \(3, 6\), outside its dims"),
        (changed("Walls", "10", to=[0]), 'column "10", outside its dims'),
        (level([(x, y) for x in (6, 7) for y in range(-3, 3)]), "no room to spawn.* 6.5 to 7.5"),
        (level(xs=range(-5, 5)), "no room to spawn.* -7.5 to -6.5"),
        ('{"Walls": 1, "walls": 2}', "given twice"),
        ('{\n"Walls": oops}', "line 2: this is not JSON"),
        ("[]", "must be a table"),
        ("[" * 100_000, "nests too deep"),
        (" " * 5_000_000, "over the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_level_is_refused_by_name(text, message):
    with pytest.raises(UserError, match=rf"mine\.json.*{message}"):
        load(text)


def test_an_unknown_level_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean pillars"):
        tanks(level="pilars")
    with pytest.raises(UserError, match=r"gone\.json"):
        tanks(level="gone.json")
