import contextlib
import hashlib
import json
import pickle
import re
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
import torch
from pytest import approx
from safetensors.numpy import load_file

import scrim
from scrim.games.rocket.bots import BOTS, official
from scrim.games.rocket.bots.element import duels
from scrim.games.rocket.bots.scripted import chaser
from scrim.games.rocket.field import PAD_POSITIONS
from scrim.games.rocket.game import RocketLeague
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import State
from scrim.players.series import Series
from scrim.storage.torchscript import read_pickled_weights, read_weights
from tests.games.rocket.staging import place, scene

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def pretrained(shared):
    return lambda name: BOTS[name].make(load_file(shared / "opponents" / f"{name}.safetensors"), 0)


@pytest.mark.parametrize(
    ("angle", "steer", "boost", "handbrake"), [(0.1, 0.3, 1, 0), (-0.5, -1, 0, 0), (2, 1, 0, 1)]
)
def test_the_chaser_is_the_fixed_yardstick(angle, steer, boost, handbrake):
    controls = chaser(place(scene(), 0, (-1000, 0), yaw=-angle))[0, 0]
    assert controls == approx([1, steer, 0, 0, 0, 0, boost, handbrake], abs=1e-5)


@pytest.mark.parametrize("name", ["necto", "nexto"])
@pytest.mark.parametrize("mode", ["1v1", "2v2", "3v3"])
def test_logits_match_the_official_models(shared, pretrained, name, mode):
    with np.load(shared / "opponents" / "expected.npz") as file:
        known = {key.removeprefix(f"{mode}/"): file[key] for key in file}
    state = State.blank(len(known["team"]), known["team"][0].astype(int))
    for part in ("position", "velocity", "spin"):
        setattr(state.ball, part, known[f"ball_{part}"])
    for part in ("position", "velocity", "spin", "forward", "up", "boost", "on_ground"):
        setattr(state.cars, part, known[part])
    state.cars.respawn_time, state.cars.has_flipped = known["demolished"], 1 - known["has_flip"]
    state.cars.controls = known["previous_controls"]
    theirs = abs(PAD_POSITIONS[:, None] - known["pad_position"]).sum(axis=-1).argmin(axis=1)
    state.pads = 1 - known["pad_active"][:, theirs]
    expected = np.concatenate(known[f"{name}_logits"])
    assert abs(pretrained(name).logits(state, np.arange(len(expected))) - expected).max() < 1e-3


@pytest.mark.parametrize("name", ["necto", "nexto", "element"])
def test_their_actions_take_hold_seven_ticks_late(pretrained, name):
    game, seat = RocketLeague(RocketSettings()), np.array([0])
    played, late, early = (game.full_games("1v1", 1, seed=0) for _ in range(3))
    pretrained(name).act(played, seat)
    played.step(16)
    for twin, delay in ((late, 7), (early, 6)):
        twin.control(seat, played.state.cars.controls[0, seat], delay)
        twin.step(16)
    assert np.array_equal(played.state.data, late.state.data)
    assert not np.array_equal(played.state.data, early.state.data)


def test_element_sees_the_opponent_of_its_own_rank():
    state = scene("3v2")
    for car, distance in enumerate([500, 1500, 1000, 3000, 2000]):
        place(state, car, (distance, 0))
    seen = duels(state, np.arange(5)).cars.position[..., 0]
    assert seen.tolist() == [[500, 2000], [1500, 3000], [1000, 3000], [1000, 3000], [500, 2000]]


def test_weights_come_out_of_a_plain_pickle_and_none_of_its_code_runs():
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    weights = torch.nn.Linear(3, 2).state_dict()
    found = read_pickled_weights(pickle.dumps(weights, protocol=3))
    assert {k: v.tolist() for k, v in found.items()} == {k: v.tolist() for k, v in weights.items()}
    with contextlib.suppress(TypeError):
        read_pickled_weights(pickle.dumps({"trap": Trap()}))
    assert not Path("ran").exists()


@pytest.mark.parametrize(("written", "ticks"), [(True, 1), (False, 0), ("true", 1), (7, 7)])
def test_the_action_delay_is_a_count_of_ticks(written, ticks):
    assert RocketSettings(action_delay=written).action_delay == ticks


def test_an_action_delay_beyond_the_next_decision_is_refused():
    with pytest.raises(ValueError, match="the most is tick_skip, 4"):
        RocketSettings(action_delay=7, tick_skip=4)


@pytest.mark.parametrize("name", ["necto", "nexto", "element"])
def test_they_outscore_the_chaser(pretrained, name, engine):
    games = RocketLeague(RocketSettings(engine=engine)).full_games("1v1", 4, seed=0)
    series = Series(games, pretrained(name), BOTS["chaser"].make({}, 0))
    for _ in range(900):
        series.step()
    score = games.check_done().score
    ours, theirs = score[::2].sum(axis=0) + score[1::2, ::-1].sum(axis=0)
    assert ours >= theirs + 4


def test_the_wrong_weights_are_refused(cli, shared):
    refusal = cli("match", "idle", f"nexto:{shared}/opponents/necto.safetensors", code=2).err
    assert "does not hold the weights of nexto" in refusal


def test_weights_come_out_of_a_real_torchscript_archive():
    found = read_weights((SAMPLES / "tiny-necto.pt").read_bytes())
    expected = load_file(SAMPLES / "tiny-necto.safetensors")
    assert found.keys() == expected.keys()
    assert all(np.array_equal(found[name], expected[name]) for name in expected)


def test_torchscript_of_an_unknown_hash_is_not_opened(cli):
    assert "opens no other" in cli("match", "idle", f"necto:{SAMPLES}/tiny-necto.pt", code=2).err


@pytest.fixture
def mirror(monkeypatch):
    """A server on loopback, whose tiny Necto passes for the official one."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SAMPLES))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    digest = hashlib.sha256((SAMPLES / "tiny-necto.pt").read_bytes()).hexdigest()
    download = replace(official.NECTO, url=f"{url}/tiny-necto.pt", sha256=digest)
    monkeypatch.setitem(BOTS, "necto", replace(BOTS["necto"], download=download))
    monkeypatch.setattr(official, "KNOWN", {digest})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield url
    server.shutdown()
    server.server_close()


def test_fetch_checks_the_hash_shows_the_licence_and_the_player_plays(cli, mirror):
    assert "404" in cli("fetch", "necto", "--url", f"{mirror}/missing", code=1).err
    wrong = cli("fetch", "necto", "--url", f"{mirror}/tiny-necto.safetensors", code=1)
    assert "did not give the official file" in wrong.err
    assert not Path("cache").exists()
    assert "CC BY-NC-SA 4.0" in " ".join(cli("fetch", "necto").out.split())
    assert json.loads(cli("match", "necto", "idle", "--games", 1, "--json").out)["games"] == 1


MY_BOTS = """
import numpy as np
from scrim.games.rocket.bots.scripted import chaser
from scrim.rocket import State

class Slow:
    tick_skip = 12
    def __call__(self, state: State):
        assert (state.tick % 12 == 0).any()
        controls = chaser(state)
        state.ball.position[:] = np.nan
        return controls

def flat(state):
    return np.zeros(8)

def nan(state):
    return state.cars.controls * np.nan

def broken(state):
    return state.bal

def late(state): ...
late.action_delay = 9
"""


def test_a_users_bot_plays_on_its_own_clock_and_cannot_change_the_match():
    Path("my_bots.py").write_text(MY_BOTS)
    Path("polite.py").write_text(MY_BOTS.replace("state.ball.position[:] = np.nan", "pass"))
    goals = scrim.match("my_bots:Slow", "idle", games=2)["goals"]
    assert goals[0] > 0
    assert goals == scrim.match("polite:Slow", "idle", games=2)["goals"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("my_bots:flat", r"shape \(matches, cars, 8\)"),
        ("my_bots:late", "action_delay must be from 0 to its tick_skip, 8"),
        ("my_bots:nan", "NaN"),
        ("my_bots:broken", re.escape("my_bots.py, line 21: return state.bal")),
        ("my_bots:slow", "has no slow"),
        ("your_bots:flat", "there is no your_bots.py"),
    ],
)
def test_a_mistake_in_a_users_bot_is_named(spec, message):
    Path("my_bots.py").write_text(MY_BOTS)
    with pytest.raises(scrim.UserError, match=message):
        scrim.match(spec, "idle")
