"""A match in which a player has other team-mates."""

import json

import numpy as np
import pytest

import scrim
from scrim.players.match import MatchConfig
from scrim.players.resolve import resolve_player
from scrim.rocket import save_states
from tests.games.rocket.staging import scene


class Throttles(list):
    """Which cars drive after the first decisions of each point, with the first team's seats."""

    def begin(self, series):
        self.steps = 0

    def after_step(self, series, finished):
        self.steps += 1
        if self.steps == 2:
            self.extend(
                zip(series.games.state.cars.controls[..., 0] != 0, series.firsts, strict=True)
            )


def test_a_player_takes_each_seat_in_turn_and_its_mates_take_the_rest():
    save_states("in.npz", scene("3v3", ball=(0, 4500, 100), ball_velocity=(0, 1500, 0)))
    chaser, idle = resolve_player("chaser"), resolve_player("idle")
    config = MatchConfig.choose([chaser, idle], "3v3", None, "auto", 0, "in.npz", 6, ([idle], []))
    config.play(chaser, idle, 0, watchers=[seen := Throttles()])
    assert [np.flatnonzero(driving).tolist() for driving, _ in seen] == [
        [n] for n in (0, 3, 1, 4, 2, 5)
    ]
    assert all(firsts[driving].all() for driving, firsts in seen)


def test_the_box_score_and_the_share_are_the_teams(cli):
    arguments = ("match", "idle", "idle", "--opponent-with", "chaser", "--starts", "kickoff")
    result = json.loads(cli(*arguments, "--points", 2, "--json").out)
    assert (result["mode"], result["lineups"]) == ("2v2", [["idle", "idle"], ["idle", "chaser"]])
    assert result["box"][0]["speed"] < 100 < 400 < result["box"][1]["speed"]
    assert result["box"][1]["touches"] > 0


def test_a_copy_of_itself_as_a_mate_changes_nothing():
    alone = scrim.match("chaser", "idle", mode="2v2", points=4)
    assert scrim.match("chaser", "idle", mates="chaser", points=4).items() > alone.items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--with idle --mode 1v1", "2 players for one team, and 1v1 has a team of 1"),
        ("--opponent-with idle --mode 2v1", "2v1 has a team of 1"),
        ("--with idle --with idle --mode 2v2", "3 players for one team"),
        ("--with chasr", "Did you mean chaser?"),
    ],
)
def test_team_mates_that_cannot_play_are_refused(cli, arguments, message):
    assert message in cli("match", "chaser", "idle", *arguments.split(), code=2).err
