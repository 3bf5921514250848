"""`scrim states`, on real replays."""

import errno
import gc
import io
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import subtr_actor

from scrim.errors import ScrimError, UserError
from scrim.games.rocket import field
from scrim.games.rocket.matches import Points
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.replay import open_play, read_replay
from scrim.games.rocket.replay_file import BUTTONS, Frames
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.starts.files import FileStart, read_states, save_states
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import dot, norm
from tests.running import metrics, train

TWO_MODES = Path(__file__).parents[2] / "formats" / "states-2.npz"


@pytest.fixture(scope="module")
def short(shared):
    return shared / "replays" / "1v1-short.replay"


@pytest.fixture(scope="module")
def steps(short):
    """Each moment that has another 20 ticks later, and that other."""
    _, state, seconds = read_replay(short)
    at = np.flatnonzero(abs(np.diff(seconds) - 20 / 120) < 0.01)
    assert len(at) > 100
    return state.take(at), state.take(at + 1)


def test_the_physics_leads_from_one_moment_to_the_next(steps):
    """With nobody driving, so not exactly. A wrong unit or sign is far off."""
    now, then = steps
    played = Points(RocketSettings(), "1v1", now.data, 0)
    played.step(20)
    ball, cars = played.state.ball, played.state.cars
    cosine = (dot(cars.axes, then.cars.axes).sum(axis=-1) - 1) / 2
    degrees = np.degrees(np.arccos(cosine.clip(-1, 1)))
    assert np.median(norm(ball.position - then.ball.position)) < 25
    assert np.median(norm(cars.position - then.cars.position)) < 40
    assert np.median(degrees) < 12
    assert np.median(degrees[now.cars.is_flipping & (now.cars.flip_time < 0.4)]) < 30
    coasting = (now.cars.on_ground + now.cars.is_flipping == 0) & (norm(now.cars.spin) > 3)
    assert np.median(degrees[coasting]) < 25
    assert norm(now.ball.spin).max() == pytest.approx(6, abs=0.01)
    assert norm(now.cars.spin).max() == pytest.approx(field.CAR_MAX_SPIN, abs=0.01)


def test_wheels_flips_boost_and_pads_fit_the_play(steps):
    now, then = steps
    cars, height = now.cars, now.cars.position[..., 2]
    assert cars.on_ground[(height < 19) & (cars.up[..., 2] > 0.99)].all()
    inside = (abs(cars.position[..., :2]) < 3500).all(axis=-1)
    assert not cars.on_ground[inside & (height > 80) & (height < 1900)].any()
    assert cars.has_flip[cars.on_ground > 0].all()
    assert not cars.has_flip[cars.on_ground == 0].all()
    assert (cars.boost.min(), cars.boost.max()) == (0, pytest.approx(100))
    moment, pad = np.nonzero(then.pads > now.pads)
    gaps = norm((then.cars.position[moment] - field.PAD_POSITIONS[pad, None]) * [1, 1, 0])
    assert len(gaps) > 10
    assert gaps.min(axis=1).max() < 500
    large = field.LARGE_PADS[pad]
    assert np.median(then.cars.boost[moment, gaps.argmin(axis=1)][large]) > 90


def test_a_folder_gives_states_without_names_and_a_run_trains_from_them(cli, short, run):
    Path("replays/more").mkdir(parents=True)
    shutil.copy(short, "replays/more/good.REPLAY")
    for name in ("hoops.replay", "2v2.replay"):
        shutil.copy(short.with_name(name), "replays")
    data = short.read_bytes()
    Path("replays/cut.replay").write_bytes(data[:100_000])
    Path("replays/one bit.replay").write_bytes(data[:-9] + bytes([data[-9] ^ 1]) + data[-8:])
    Path("replays/empty.replay").touch()
    heights = ("--min-height", 300, "--max-height", 900)
    said = cli("states", "replays", "replays/more/*", "--out", "h.npz", "--mode", "1V1", *heights)
    damaged = "it is damaged, or is not a replay"
    assert said.err.splitlines() == [
        f"Skipped {Path('replays', name)}.replay: {why}."
        for name, why in {
            "2v2": "it is 2v2",
            "cut": damaged,
            "empty": damaged,
            "hoops": "it is not soccer",
            "one bit": damaged,
        }.items()
    ]
    height = read_states(Path("h.npz")).ball.position[:, 2]
    assert f"1v1: {len(height)} states from 1 replay\n" in said.out
    assert 300 <= height.min() < height.max() <= 900

    players = subtr_actor.get_replay_meta(short)["replay_meta"]
    with zipfile.ZipFile("h.npz") as archive:
        written = b"".join(map(archive.read, archive.namelist())) + said.out.encode()
    leaked = [p["name"].encode() in written for p in players["team_zero"] + players["team_one"]]
    assert leaked == [False, False]

    train(run, 1, {"game.starts": {"h.npz": 1}, "game.modes": {"1v1": 1}})
    assert metrics(run)[0]["actor_update_size"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere --out h.npz", "no .replay file at or in nowhere"),
        ("a.replay --out h.txt", "ends in .npz"),
        ("a.replay --out h.npz --mode 2v1", "--mode"),
        ("a.replay --out h.npz --min-height 500 --max-height 100", "is not below"),
        ("a.replay --out h.npz --every 0", "--every"),
        ("a.replay --out h.npz", "nothing was written"),
    ],
)
def test_a_mistake_is_refused(cli, arguments, message):
    Path("a.replay").write_text("no replay")
    assert message in cli("states", *arguments.split(), code=2).err
    assert not Path("h.npz").exists()


def test_the_extra_is_named(cli, monkeypatch):
    Path("a.replay").touch()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "subtr_actor", None)
        assert '".[replays]"' in cli("states", "a.replay", "--out", "h.npz", code=2).err


@pytest.mark.parametrize("file", [TWO_MODES, "new.npz"], ids=["stored", "new"])
def test_one_file_holds_several_modes(file):
    duel, teams = (State.blank(2, teams_of(mode)) for mode in ("1v1", "2v2"))
    duel.cars.boost, teams.cars.boost = 11, 22
    save_states("new.npz", duel, teams)
    for saved in (duel, teams):
        FileStart(str(file), saved.teams)(
            drawn := State.blank(2, saved.teams), np.random.default_rng()
        )
        np.testing.assert_array_equal(drawn.data, saved.data)
    with pytest.raises(UserError, match="no states of 3v3"):
        FileStart(str(file), teams_of("3v3"))
    with pytest.raises(UserError, match="one State for each mode"):
        save_states("twice.npz", duel, duel)


def test_a_full_disk_gives_one_error(monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "open", lambda *_, **__: Full())
    monkeypatch.setattr(sys, "unraisablehook", (at_exit := []).append)
    with pytest.raises(ScrimError, match="No space left"):
        save_states("full.npz", State.blank(2, teams_of("1v1")))
    gc.collect()
    assert not at_exit


def old_replay(count=600):
    """Twenty seconds as the library gives those from before 2020: no pad is ever said to be back,
    each pickup has the same number, and no demolition is listed. A third player never drives."""

    def body(x, y, z=17.0, speed=0.0):
        return {
            "location": {"x": x, "y": y, "z": z},
            "linear_velocity": {"x": speed, "y": 0, "z": 0},
            "angular_velocity": None,
            "rotation": {"x": 0, "y": 0, "z": 0, "w": 1},
            "sleeping": not speed,
        }

    def car(blue, *place, **motion):
        data = dict.fromkeys(BUTTONS, False) | {"input": {}, "boost_amount": 0, "is_team_0": blue}
        return {"Data": data | {"rigid_body": body(*place, **motion), "player_name": "someone"}}

    def pickup(second, x):
        event = {"pad_id": "pad", "kind": {"PickedUp": {"sequence": 1}}, "frame": 30 * second}
        return event | {"time": second, "player_position": {"x": x, "y": -4240, "z": 17}}

    flying, wreck = car(True, 0, 0, 700, speed=900), car(True, 0, 0, 700)
    blue = [flying] * 60 + [wreck] * 90 + [car(True, 2304, -4608, speed=5)] * (count - 150)
    waiting = car(False, 0, 4000)
    orange = [waiting] * 480 + [car(False, 2304, 4608, speed=5)] * (count - 480)
    frame_data = {
        "metadata_frames": [{"time": frame / 30} for frame in range(count)],
        "ball_data": {"frames": [{"Data": {"rigid_body": body(900, 900, 93, 100)}}] * count},
        "players": [
            (n, {"frames": own}) for n, own in enumerate((blue, orange, ["Empty"] * count))
        ],
    }
    pickups = [pickup(1, 50), pickup(3, 50), pickup(8, 50), pickup(14, 3000)]  # two are told again
    lists = {"boost_pad_events": pickups, "demolish_infos": [], "dodge_refreshed_events": []}
    return Frames({"frame_data": frame_data} | lists)


def test_an_old_replay_has_its_pickups_its_demolitions_and_the_teams_that_played():
    mode, state, seconds = open_play(old_replay())

    def during(*spans):
        return np.any([(start < seconds) & (seconds < end) for start, end in spans], axis=0)

    clear = abs(seconds - seconds.round()) > 0.1  # of the moments at which something happens
    assert mode == "1v1"
    assert ((state.pads[:, 0] > 0) == during((1, 5), (8, 12)))[clear].all()
    assert not state.pads[:, 1:].any()
    wrecks = state.cars.demolished[clear].T
    assert wrecks.tolist() == [during(span)[clear].tolist() for span in ((2, 5), (13, 16))]


def test_no_moment_of_a_kickoff_is_kept(short):
    assert read_replay(short)[1].ball.position[:, :2].any(axis=1).all()
