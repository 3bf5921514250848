"""The match behind the page, a tick at a time."""

import base64
import json
import math
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import scrim
from scrim.games.registry import DEFAULT_GAME, open_game
from scrim.games.rocket.field import BALL_REST_Z, GOAL_LINE_Y
from scrim.storage.bundle import Bundle
from scrim.storage.formats import FORMATS
from scrim.viewer.renderers.registry import web_renderer
from tests.running import UPDATE, checkpoints, metrics, train
from tests.viewer.matches import TANKS, against, play_until, set_up, versus

ONLY = np.ones(1, bool)


def stage_state(live, **fields):
    state = live.matches.state.copy()
    for name, value in fields.items():
        setattr(state.ball if hasattr(state.ball, name) else state, name, value)
    live.matches.load(ONLY, state.data)


def shoot(live, **fields):
    """Sends the ball into orange's goal."""
    stage_state(live, position=[0, GOAL_LINE_Y - 150, 200], velocity=[0, 2000, 0], **fields)


def rewards(frame, seat):
    return {name: (now, total) for name, now, total in frame["insights"][seat]["rewards"]}


def test_a_goal_is_rewarded_and_called_before_the_next_kickoff(engine):
    live = set_up(versus("idle", "idle"), engine=engine).live
    shoot(live, seconds_left=100)
    frame = play_until(live, lambda frame: frame["call"])
    assert (frame["call"], frame["score"]) == ("Blue scores", [1, 0])
    assert frame["scene"]["ball"]["at"][1] > GOAL_LINE_Y
    assert (rewards(frame, 0)["goal"], rewards(frame, 1)["goal"]) == ((1, 1), (-1, -1))
    frame = play_until(live, lambda frame: not frame["call"])
    assert (frame["score"], frame["clock"]) == ([1, 0], "1:40")
    assert frame["scene"]["ball"]["at"] == pytest.approx([0, 0, BALL_REST_Z], abs=0.01)


def test_a_tie_goes_to_overtime_and_a_new_game_follows_the_winner():
    live = set_up(versus("idle", "idle")).live
    stage_state(live, seconds_left=0.05, velocity=[100, 0, 0])
    play_until(live, lambda frame: frame["clock"] == "+0:00" and not live.matches.age[0])
    shoot(live)
    assert play_until(live, lambda frame: frame["call"])["call"] == "Blue wins"
    frame = play_until(live, lambda frame: not frame["call"])
    assert (frame["score"], frame["clock"]) == ([0, 0], "5:00")


def test_a_tick_at_a_time_is_the_same_play_as_in_a_match(engine):
    live = set_up(versus("chaser", "chaser"), engine=engine, seed=3).live
    game = open_game(DEFAULT_GAME.on_engine(engine))
    games, chaser = game.full_games("1v1", 1, 3), game.bots()["chaser"].make({}, 0)
    for _ in range(25):
        chaser.act(games, np.arange(2))
        games.step(8)
        for _ in range(8):
            live.tick()
    np.testing.assert_allclose(live.matches.state.cars.vectors, games.state.cars.vectors, atol=0.05)


def test_the_actions_and_the_value_shown_are_the_networks_own(run):
    train(run)
    live = set_up(versus("chaser", run)).live
    play_until(live, lambda frame: live.matches.age[0] == 80)
    seen, policy = live.game.observe(live.matches)[1].copy(), scrim.load_policy(run)
    live.tick()
    bot, insight = live.frame()["insights"]
    assert "actions" not in bot
    assert bot["rewards"]
    top = np.sort(policy.probabilities(seen))[::-1][:5]
    assert [p for _, p in insight["actions"]] == pytest.approx(top, rel=1e-4)
    assert insight["actions"][0][0] == live.renderer.name_action(policy.act(seen))

    _, critic = policy.actor.model_spec.networks(1)
    weights = Bundle.load(checkpoints(run)[-1], "checkpoint").under("critic")
    critic.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    scaled = critic(torch.tensor(seen[None])).item()
    assert insight["value"] == pytest.approx(scaled / metrics(run)[-1]["reward_scale"], rel=1e-3)

    replace(scrim.load_policy(run), critic=None).bundle().save(Path("copy.safetensors"), "policy")
    insights = set_up(versus("copy.safetensors", checkpoints(run)[-1])).live.frame()["insights"]
    assert [own["value"] is None for own in insights] == [True, False]


@pytest.mark.parametrize(
    ("actions", "action", "name"),
    [
        ("table90", 20, "drive, right"),
        ("table373", 372, "steer right, roll left, jump"),
        ("keyboard", [2, 0, 0, 1, 0], "boost, left, nose up"),
        ("multi_discrete", [0, 0, 1, 2, 1, 0, 0, 1], "reverse, steer left, yaw right, slide"),
        ("multi_discrete", [1, 1, 1, 1, 1, 0, 0, 0], "coast"),
    ],
)
def test_an_action_is_named_in_words(actions, action, name):
    game = open_game(DEFAULT_GAME.model_copy(update={"actions": actions}))
    assert web_renderer(game).name_action(np.array(action)) == name


def test_each_new_policy_of_a_run_is_taken_up_and_a_damaged_one_is_not(run):
    train(run, 1)
    match = set_up(versus(run, run), mode="1v1")
    before = match.live.frame()["insights"][0]["actions"]
    train(run, 3)
    match.loader.reload()
    match.live.tick()
    frame = match.live.frame()
    assert [player["steps"] for player in frame["players"]] == [3 * UPDATE] * 2
    assert frame["insights"][0]["actions"] != before
    assert frame["insights"][0]["value"] is not None

    (run / "policy.safetensors").write_bytes(b"half a file")
    for _ in range(3):
        match.loader.reload()
        match.live.tick()
    assert match.live.frame()["players"][0]["steps"] == 3 * UPDATE
    taken, trouble = match.said
    assert taken == f"run now plays its policy of {3 * UPDATE} steps."
    assert "goes on as it is" in trouble


def test_players_have_the_ratings_that_their_run_gives_them(run, cli):
    train(run, 2, {"league.pool_every": 1, "league.yardsticks": ["chaser"]})
    with (run / "pool" / "results.jsonl").open("a") as file:
        for rival, score in (("bot-0", [2, 0]), ("chaser", [0, 3])):
            result = {"mode": "1v1", "players": ["bot-1", rival], "greedy": [True, False]}
            file.write(json.dumps({"format": FORMATS["results"], **result, "score": score}) + "\n")
    rows = json.loads(cli("ratings", run, "--json").out)
    listed = {row["player"]: row["rating"] for row in rows if row["games"]}

    def shown(a, b):
        players = set_up(versus(a, b)).live.frame()["players"]
        return [(p["name"], p["rating"] and p["rating"]["rating"]) for p in players]

    assert listed["bot-1"] < listed["chaser"]
    assert shown(run, "chaser") == [("run", listed["bot-1"]), ("chaser", listed["chaser"])]
    assert shown(f"{run}@bot-0", "idle") == [("run@bot-0", 0), ("idle", None)]


def test_a_policy_file_cannot_have_a_library_run_as_its_reward(run):
    train(run, 1)
    policy = Bundle.load(run / "policy.safetensors", "policy")
    policy.metadata["game"]["rewards"] = {"os:mkdir": {"weight": 1, "path": "made"}}
    policy.save(Path("theirs.safetensors"), "policy")
    match = set_up(against("theirs.safetensors"))
    frame = play_until(match.live, lambda frame: frame["seconds"] > 0.2)
    assert not any(insight["has_rewards"] or "rewards" in insight for insight in frame["insights"])
    assert frame["insights"][1]["actions"]
    assert len(match.said) == 1
    assert "os:mkdir, from the installed package" in match.said[0]
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("lineup", "mode", "names"),
    [
        (against("chaser"), None, ["You", "chaser"]),
        (against("chaser", side=1), "2v2", ["chaser", "chaser", "You", "chaser"]),
        (against("chaser", mates=["idle"]), None, ["You", "idle", "chaser", "chaser"]),
        (against("chaser", "random"), "1v3", ["You", "chaser", "random", "chaser"]),
    ],
)
def test_a_person_plays_with_or_against_any_players(lineup, mode, names):
    frame = play_until(set_up(lineup, mode=mode).live, lambda frame: frame["seconds"] > 0.1)
    assert [player["name"] for player in frame["players"]] == names


def test_a_tap_between_two_ticks_counts_for_one():
    live = set_up(against("idle")).live
    person = live.players[-1].player
    person.set_controls({"controls": [0, 0, 0, 0, 0, 1, 0, 0]})
    person.set_controls({"controls": [0] * 8})
    jumps = []
    for _ in range(2):
        live.tick()
        jumps.append(live.matches.state.cars.controls[0, 0, 5])
    assert jumps == [1, 0]


@pytest.mark.parametrize("controls", [None, [0] * 7, [2] * 8, [math.nan] * 8, ["1"] * 8, [[0]] * 8])
def test_unsound_controls_are_refused(controls):
    with pytest.raises(ValueError, match="8 numbers from -1 to 1"):
        set_up(against("idle")).live.players[-1].player.set_controls({"controls": controls})


def test_each_tank_is_shown_its_own_observation():
    pixels = {"game.observation": "image", "game.pixels_per_tile": 2}
    scrim.train({"game": {"name": "tanks"}}, "pixels", steps=1, settings=TANKS | pixels)
    live = set_up(versus("aimer", "pixels")).live
    frame = live.frame()
    image = frame["insights"][1]["sight"]
    assert image["shape"] == (24, 40, 3)
    assert base64.b64decode(image["image"]) == live.game.observe(live.matches)[1].tobytes()
    assert [name for name, _ in frame["insights"][1]["means"]][-1] == "fire"

    live = set_up(versus("aimer", "idle")).live
    frame = live.frame()
    assert frame["insights"][1]["sight"]["tanks"] == frame["scene"]["tanks"][::-1]
    frame = play_until(live, lambda frame: frame["score"] == [2, 0])
    assert (frame["call"], frame["scene"]["dead"]) == ("Blue scores", [False, True])
    assert (rewards(frame, 0)["win"], rewards(frame, 1)["loss"]) == ((1, 1), (-1, -1))


def test_rlviser_is_given_the_match(monkeypatch):
    # The real client sends to a fixed port, which may be anyone's, so this one stands in for it.
    packets = []
    client = SimpleNamespace(
        set_boost_pad_locations=lambda pads: None, render=lambda **packet: packets.append(packet)
    )
    monkeypatch.setitem(sys.modules, "rlviser_py", client)
    live = set_up(versus("chaser", "idle"), mode="2v1").live
    live.rlviser = live.renderer.rlviser()
    frame = play_until(live, lambda frame: frame["seconds"] >= 0.5)
    assert (len(packets), packets[-1]["tick_rate"]) == (30, 60)
    assert packets[-1]["boost_pad_states"] == frame["scene"]["pads"]
    for (_, team, _, car), shown, own in zip(
        packets[-1]["cars"], frame["scene"]["cars"], [0, 0, 1], strict=True
    ):
        assert team == own
        assert car.pos.as_tuple() == pytest.approx(shown["at"], abs=0.01)
        assert car.rot_mat.forward.as_tuple() == pytest.approx(shown["axes"][0], abs=0.01)
