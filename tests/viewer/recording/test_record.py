"""`scrim record`"""

import sys
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import scrim
from scrim.viewer.recording import trajectories

RED, GREEN, BLUE = range(3)
TANKS = {"policy.actor": [8], "policy.critic": [8], "ppo.device": "cpu"}


def arrays(path):
    with np.load(path, allow_pickle=False) as saved:
        return dict(saved)


def short(name, seconds=0.5):
    return "--out", name, "--seconds", seconds, "--width", 321


def columns(images, channel):
    """The mean column of a colour, in each image."""
    lit = images[..., channel].sum(axis=-2, dtype=float)
    return lit @ np.arange(lit.shape[-1]) / lit.sum(axis=-1)


@pytest.fixture
def tanks(run):
    """Its pool is an untrained policy, random and aimer."""
    scrim.train("tanks", run, steps=0, settings=TANKS)
    return run


def test_a_match_as_arrays(cli):
    for name in ("a.npz", "b.npz"):
        cli("record", "chaser", "idle", "--mode", "2v2", "--side", " Orange", *short(name, 4))
    game, again = arrays("a.npz"), arrays("b.npz")
    assert game["players"].tolist() == ["idle", "chaser"]
    assert game["car_position"].shape == (121, 4, 3) and game["seconds"][-1] == 4
    driven = np.linalg.norm(game["car_position"][-1] - game["car_position"][0], axis=1)
    assert (driven > 1000).tolist() == (game["teams"] == 1).tolist()
    assert np.ptp(game["ball_position"], axis=0).max() > 100
    assert all(np.array_equal(game[name], again[name]) for name in game)


def test_a_game_is_recorded_to_its_end(cli):
    out = cli("record", "aimer", "idle", "--side", "right", "--out", "game.npz").out
    game = arrays("game.npz")
    assert "aimer 1 - 0 idle" in out and game["score"][-1].tolist() == [0, 1]
    assert game["dead"][-1].tolist() == [True, False] and not game["dead"][:-1].any()
    assert game["position"][0, 1, 0] > 0


@pytest.mark.parametrize("players", [("chaser", "random"), ("aimer", "random")])
def test_videos_show_the_game_moving_at_its_real_speed(cli, players):
    cli("record", *players, "--out", "a.MP4", "--out", "a.webm", *short("a.gif", 0.8))
    with Image.open("a.gif") as gif:
        assert gif.info["loop"] == 0
        first = np.asarray(gif.convert("RGB"), int)
    for name in ("a.gif", "a.MP4", "a.webm"):
        with av.open(name) as video:
            frames = list(video.decode(video=0))
            assert frames[-1].time == pytest.approx(0.8 + 1.5, abs=0.1)
            start, end = (frames[n].to_ndarray(format="rgb24").astype(int) for n in (0, -1))
        assert start.shape[1] == 320 and abs(start - first).mean() < 6
        assert (abs(end - start).max(axis=2) > 80).sum() > 10


@pytest.mark.parametrize("side", ["left", "right", None])
def test_a_trajectory_set_has_the_layout_of_the_rules(cli, tanks, side):
    chosen = ("--side", side) if side else ()
    cli("record", "aimer", "--against", tanks, "--games", 4, "--out", "set.npz", *chosen)
    saved = arrays("set.npz")
    traj, info = saved["traj"], saved["info"]
    assert (traj.dtype, traj.shape, info.shape) == (np.uint8, (3, 4, 301, 36, 60, 3), (3, 4))
    assert [spec.rpartition("@")[2] for spec in saved["opponents"]] == ["bot-0", "random", "aimer"]
    padding = (traj == 255).all(axis=(3, 4, 5))
    assert np.array_equal(padding, np.arange(301) > info[..., None]) and padding.any()
    on_the_left = columns(traj[:, :, 0], RED) < columns(traj[:, :, 0], BLUE)
    assert (on_the_left == ([True, False] * 2 if side is None else side == "left")).all()
    assert (traj[:, :, 0, 0, :, GREEN] == 255).all()
    wins, losses = saved["score"][:2].sum(axis=(0, 1))
    assert wins > losses


def test_a_set_against_a_population_shows_its_progress(cli, monkeypatch):
    small = TANKS | {"population.size": 2, "game.observation": "image", "game.pixels_per_tile": 2}
    given = [word for key, value in small.items() for word in ("--set", f"{key}={value}")]
    cli("population", "tanks", "--out", "herd", "--rounds", 0, "--workers", 0, *given)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    bar = cli("record", "aimer", "--against", "herd", "--games", 3, *short("set.npz", 1)).err
    assert arrays("set.npz")["traj"].shape == (2, 3, 6, 24, 40, 3) and "6/6" in bar


def test_a_set_is_never_held_in_memory(cli, tanks, monkeypatch):
    monkeypatch.setattr(trajectories, "BATCH_BYTES", 4 << 20)
    tracemalloc.start()
    try:
        cli("record", "aimer", "--against", tanks, "--games", 11, "--out", "set.npz")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    saved = arrays("set.npz")
    assert saved["info"].min() > 0 and peak < saved["traj"].nbytes / 4


def test_a_set_of_rocket_league(cli, run):
    scrim.train("starter", run, steps=0)
    cli("record", run, "--against", run, "--games", 2, "--side", "orange", *short("set.npz", 2))
    saved = arrays("set.npz")
    assert saved["traj"].shape == (3, 2, 31, 32, 48, 3) and (saved["info"] == 30).all()
    kickoffs = saved["traj"][:, :, 0]
    assert (columns(kickoffs, RED) > 24).all() and (columns(kickoffs, BLUE) < 24).all()


def test_a_recording_that_fails_leaves_no_file(cli, tanks, monkeypatch):
    def full(*given):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(trajectories.TrajectorySet, "_play", full)
    assert "No space" in cli("record", "idle", "--against", tanks, *short("to/a.npz"), code=1).err
    assert not any(Path("to").iterdir())


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("idle --out a.npz", "second player"),
        ("idle idle --against . --out a.npz", "second player"),
        ("idle idle --out a.avi", ".mp4"),
        ("idle idle --out mine.gif", "already exists"),
        ("idle idle --out mine.gif/a.gif", "is a file"),
        ("idle idle --out a.npz --games 3", "--against"),
        ("idle idle --out a.npz --side left", "blue"),
        ("idle idle --out a.npz --seconds nan", "--seconds"),
        ("idle --against . --out a.gif", ".npz"),
        ("idle --against . --out a.npz", "pool"),
        ("idle idle --out a.npz --out a.gif", '".[video]"'),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(cli, tmp_path, monkeypatch, given, cause):
    (mine := tmp_path / "mine.gif").write_text("mine")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "av", None)
        assert cause in cli("record", *given.split(), code=2).err
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


@pytest.mark.parametrize("kind", ["recording", "trajectories"])
def test_the_stored_formats_are_still_what_is_written(cli, tanks, kind):
    rival = ("idle",) if kind == "recording" else ("--against", tanks, "--games", 1)
    cli("record", "aimer", *rival, *short("new.npz", 0.2))
    old, new = arrays(Path(__file__).parents[2] / "formats" / f"{kind}-1.npz"), arrays("new.npz")
    assert old["format"] == new["format"]
    for name, array in old.items():
        assert (new[name].shape, new[name].dtype.kind) == (array.shape, array.dtype.kind)
