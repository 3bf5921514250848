"""Each player drives its own hitbox."""

import numpy as np

from scrim.games.rocket.field import HITBOXES
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State

OCTANE, PLANK, MERC = map(HITBOXES.index, ("octane", "plank", "merc"))
IDLE = np.full(2, 8)  # in the table of 90


def game_with(hitbox, engine="auto"):
    return RocketLeague(RocketSettings(hitbox=hitbox, engine=engine))


def test_the_physics_has_the_drivers_body_after_every_start(engine):
    octane, merc = game_with("octane", engine), game_with("merc", engine)
    matches, alone = octane.full_games("1v1", 2, 0), merc.full_games("1v1", 1, 0)
    merc.control(alone, np.arange(2), IDLE)
    alone.step(60)
    for _ in range(2):
        octane.control(matches, np.array([0, 3]), IDLE)
        merc.control(matches, np.array([1, 2]), IDLE)
        matches.step(60)
        assert matches.state.cars.hitbox.tolist() == [[OCTANE, MERC], [MERC, OCTANE]]
        heights, due = matches.state.cars.position[..., 2], alone.state.cars.position[0, 0, 2]
        assert (abs(heights - due) < 0.05).tolist() == [[False, True], [True, False]]
        matches.reset(np.ones(2, bool), 0)


def test_a_built_in_bot_drives_an_octane_and_a_start_has_the_last_word():
    merc = game_with("merc")
    starts = merc.point_starts("1v1", "open", 2, 0)
    State(starts, merc.teams("1v1")).cars.hitbox[1, 1] = PLANK  # orange's, in the second
    matches = merc.points("1v1", starts, 0)
    merc.bots()["chaser"].make({}, 0).act(matches, np.array([1, 3]))
    merc.control(matches, np.array([0, 2]), IDLE)
    assert matches.state.cars.hitbox.tolist() == [[MERC, OCTANE], [MERC, PLANK]]
