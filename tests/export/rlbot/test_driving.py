from pathlib import Path

import numpy as np
import pytest

from scrim.export.rlbot.bot import Pilot
from scrim.export.rlbot.driver import Driver
from scrim.games.registry import open_game
from scrim.games.rocket.field import HITBOXES
from scrim.games.rocket.matches import FullGames
from scrim.games.rocket.rlbot.packets import Feed, Phase, field_info
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.speed_flip import SpeedFlip
from scrim.games.rocket.starts.kickoff import PLACES
from scrim.players.policy_player import PolicyPlayer
from tests.export.exporting import export, saved_policy
from tests.export.rlbot.stadium import Stadium
from tests.games.rocket.staging import ONE, place, scene

SAMPLE = Path(__file__).parents[2] / "formats" / "export-1.onnx"


def driver_of(cli, game, temperature=0.0):
    policy = saved_policy(game)
    export(cli, "onnx", "policy.onnx")
    return policy, Driver(Path("policy.onnx"), temperature)


@pytest.mark.parametrize(
    "settings",
    [
        {"tick_skip": 1, "observation": "rlgym1_padded", "actions": "multi_discrete"},
        {"tick_skip": 5, "actions": "continuous"},
        {"tick_skip": 9, "action_delay": 7, "observation": "rlgym1_padded"},
        {"tick_skip": 4, "action_delay": 4},
        {
            "observation": {"mirror": True},
            "observation_extras": ["ball_prediction", "pads", "previous_actions"],
            "actions": "continuous",
            "tick_skip": 6,
        },
        {"tick_skip": 12, "actions": "keyboard", "action_masks": True},
    ],
)
def test_with_no_packet_lost_the_car_drives_as_in_training(cli, settings):
    policy, driver = driver_of(cli, settings)
    game = open_game(policy.game)
    trained, fielded = (game.full_games("0v1", 1, seed=0) for _ in range(2))
    player, pilot = PolicyPlayer(policy.actor, game, 0, 0), Pilot(driver, field_info(), 0, False)
    stadium, start = Stadium(fielded, 0, [0], 0, 0), trained.state.cars.position.copy()
    for tick in range(180 - 180 % game.tick_skip):
        stadium.tick(lambda packet: pilot.answer(packet).tolist())
        if tick % game.tick_skip == 0:
            player.act(trained, np.array([0]))
            trained.step(game.tick_skip)
    due = trained.state.cars.position
    assert abs(due - start).max() > 50
    assert abs(fielded.state.cars.position - due).max() < 0.5


@pytest.mark.parametrize("actions", ["keyboard", "continuous"])
def test_above_temperature_zero_it_samples_as_the_policy_does(cli, actions):
    policy, driver = driver_of(cli, {"actions": actions}, temperature=2.0)
    game = open_game(policy.game)
    matches = game.full_games("1v1", 1, seed=0)
    player, ours, theirs = PolicyPlayer(policy.actor, game, 2.0, 0), [], []
    matches.control = lambda seats, controls, delay: theirs.append(controls[0])
    for _ in range(600):
        ours.append(driver.controls(matches.state, 0)[0])
        player.act(matches, np.array([0]))
    for figure in (np.mean, np.std):
        assert abs(figure(ours, axis=0) - figure(theirs, axis=0)).max() < 0.25  # over 4 sigma
    assert np.std(ours, axis=0).max() > 0.4


@pytest.mark.parametrize(("spot", "ticks"), list(enumerate([236, 236, 266, 266, 305])))
def test_the_scripted_kickoff_is_quick_and_then_hands_over(engine, spot, ticks):
    """Boosting straight at the ball takes 258, 316 and 317 ticks."""
    team = spot % 2
    match = FullGames(RocketSettings(engine=engine), "0v1" if team else "1v0", 1, seed=0)
    x, y, yaw = PLACES[spot]
    place(match.state, 0, np.array([x, y]) * (1 - 2 * team), yaw + np.pi * team, boost=33.3)
    match.load(ONE, match.state.data.copy())
    pilot = Pilot(Driver(SAMPLE, 0.0), field_info(), 0, kickoff=True)
    stadium, answers = Stadium(match, 0, [0], 0.05, seed=spot), []

    def ask(packet):
        answers.append(pilot.answer(packet).tolist())
        return answers[-1]

    for _ in range(ticks):
        stadium.tick(ask)
    assert match.state.ball.velocity[0, 1] * match.state.attack[0] > 1000
    for _ in range(40):
        stadium.tick(ask)
    assert set(np.ravel(answers[-30:])) <= {-1, 0, 1}, "rows of the table, and not the script's"


@pytest.mark.parametrize("hitbox", HITBOXES)
def test_the_scripted_kickoff_suits_every_hitbox(hitbox):
    match = FullGames(RocketSettings(hitbox=hitbox), "1v0", 20, seed=0)
    (script := SpeedFlip(state := match.state)).begin(state, np.ones(20, bool))
    for _ in range(312):
        script.follow(state)
        match.control(np.flatnonzero(script.running), script.controls(state, script.running))
        match.step(1)
    assert (state.ball.velocity[:, 1] > 1000).all() and state.cars.has_flipped.any()


def test_the_nearest_car_takes_the_kickoff_and_left_goes():
    state = scene("3v2")
    for car, spot in enumerate([0, 1, 4, 4, 2]):
        place(state, car, PLACES[spot, :2] * state.attack[car])
    (script := SpeedFlip(state)).begin(state, ONE)
    assert np.flatnonzero(script.running).tolist() == [1, 4]
    script.begin(scene("3v2"), ONE)
    assert not script.running.any(), "play began somewhere else"


@pytest.mark.parametrize(("every", "warnings"), [(1, 0), (2, 1)])
def test_it_says_once_when_too_few_packets_come(capsys, every, warnings):
    pilot = Pilot(Driver(SAMPLE, 0.0), field_info(), 0, kickoff=False)
    feed, state = Feed(["", ""]), scene()
    for frame in range(0, 1300, every):
        pilot.answer(feed.packet(state, Phase.Active, frame))
    said = capsys.readouterr().out
    assert said.count("120 FPS") == said.count("gets 60 packets") == warnings


def test_a_file_of_the_first_format_still_drives():
    driver = Driver(SAMPLE, 0.0)
    assert driver.tick_skip == 8 and driver.controls(scene(), 0).shape == (1, 8)
