"""Unlike members and both roles, in the games that Scrim has."""

import numpy as np

import scrim
from tests.running import metrics

SMALL = [
    "workers.count=0",
    "ppo.device=cpu",
    "population.round_steps=256",
    "population.games=2",
    "population.size=1",
]


def test_tanks_from_pixels_and_from_vectors_with_a_survivor(evolve, run):
    pixels = "{ role = 'nemesis', game.observation = 'image', policy = { network = 'conv', "
    pixels += "normalise_observations = false } }"
    members = [f"population.members.eyes={pixels}", "population.members.shy.role=survivor"]
    report = evolve(1, *SMALL, *members, config="tanks").report
    assert (report["best"], np.shape(report["wins"])) == ("a", (3, 3))
    assert scrim.load_policy(f"{run}@eyes").actor.model_spec.observation_space.pixels
    assert not scrim.load_policy(f"{run}@a").actor.model_spec.observation_space.pixels
    a_step = {name: metrics(run / "members" / name)[0]["reward/time"] for name in ("a", "shy")}
    assert a_step["a"] < 0 < a_step["shy"]


def test_rocket_league_in_two_modes(evolve, run):
    other = "{ role = 'survivor', game = { observation.name = 'default', tick_skip = 60 } }"
    changes = ["game.modes={ 1v1 = 1, 2v2 = 1 }", "game.tick_skip=30", "workers.segment_steps=4"]
    changes += [f"population.members.other={other}", "population.mode=2v2"]
    report = evolve(1, *SMALL, *changes, config="starter").report
    assert report["mode"] == "2v2"
    assert [row["wins"] + row["draws"] + row["losses"] for row in report["standings"]] == [2, 2]
    line = metrics(run / "members" / "other")[0]
    assert line.keys() >= {"mode_steps/1v1", "mode_steps/2v2", "reward/time"}
    assert "reward/goal" not in line
    assert scrim.load_policy(f"{run}@other").game.observation.name == "default"
