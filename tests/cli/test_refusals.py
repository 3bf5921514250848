"""A mistake or a refusal of the system is one message that names the cause."""

import errno
import io
import subprocess
import sys
from pathlib import Path

import pytest

import scrim
from scrim.config.loading import PRESETS
from tests.running import SCRIM, contents, train

FIXTURE = Path(__file__).parents[1] / "formats" / "run-1"
LONG = "x" * 300


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_can_be_checked(cli, preset):
    small = ("--set", "policy.actor=[8]", "--set", "policy.critic=[8]")
    assert "µs a step" in cli("check", preset, "--seconds", 0, *small).out


@pytest.mark.skipif(sys.platform == "win32", reason="there, ~NAME is any folder beside the home")
@pytest.mark.parametrize(("path", "cause"), [("~nobody_here/run", "no such user"), (LONG, "long")])
@pytest.mark.parametrize(
    "command",
    [
        ("train", "--out"),
        ("train", "--from"),
        ("train",),
        ("status",),
        ("ratings",),
        ("rollback",),
        ("dashboard",),
        ("match", "idle"),
        ("export", FIXTURE, "--to", "onnx", "--out"),
    ],
)
def test_a_path_that_cannot_exist_is_named(cli, command, path, cause):
    said = cli(*command, path, code=2).err
    assert cause in said and path in said


@pytest.mark.parametrize(
    "assignment",
    [
        "game.rewards.goal={weight=1, nonsense=2}",
        "game.rewards.mine:high={weight=1, height='tall'}",
        "game.rewards.mine:high={weight=[1], height=2}",
        "game.rewards.mine:high={weight=1, height=1979-05-27}",
        "game.starts.random={weight=1, x=[]}",
        "game.observation={name='mine:high', height={}}",
        "game.observation.name=3",
        "game.observation=3",
        "policy.options=3",
    ],
)
def test_an_option_of_the_wrong_type_is_one_message(cli, run, assignment):
    Path("mine.py").write_text("def high(state, height=1): return state.cars.boost > height")
    assert cli("train", "--out", run, "--steps", 1, "--workers", 0, "--set", assignment, code=2).err
    assert not run.exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_to_a_full_disk_is_one_message():
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run([*SCRIM, "init"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1
    assert ended.stderr == "Error: Could not write the output: No space left on device.\n"


@pytest.mark.parametrize("name", ["game.gif", "game.mp4", "game.npz"])
def test_a_recording_on_a_full_disk_is_one_message(cli, monkeypatch, name):
    class Full(io.FileIO):
        def write(self, data):
            if self.tell() + len(data) > 500:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    real = Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda path, *rest, **options: (
            io.BufferedWriter(Full(path, "w")) if rest == ("wb",) else real(path, *rest, **options)
        ),
    )
    arguments = ("--out", name, "--seconds", 1, "--width", 240)
    said = cli("record", "idle", "chaser", *arguments, code=1).err
    assert said.startswith("Error: Could not write") and "No space left" in said
    assert len(said.splitlines()) == 1
    assert not list(Path().glob("*game*"))


@pytest.mark.parametrize("option", ["temperature", "seed", "games", "engine"])
def test_an_argument_of_the_wrong_type_is_named(option):
    with pytest.raises(scrim.UserError, match=f"(?i){option}"):
        scrim.match("idle", "idle", **{option: [1]})


def test_advice_never_harms_a_run(cli, run):
    train(run, 0)
    before = contents(run)
    for out in (run, run / "policy.safetensors"):
        assert "emove" not in cli("export", run, "--to", "onnx", "--out", out, code=2).err
    assert "run's own folder" in cli("export", run, "--to", "rlbot", "--out", run, code=2).err
    assert "--from" in cli("train", run / "policy.safetensors", code=2).err
    assert contents(run) == before


def test_a_file_in_the_current_folder_does_not_hide_pythons_own():
    Path("statistics.py").write_text("raise SystemExit(7)")
    subprocess.run([*SCRIM, "ratings", FIXTURE], check=True, capture_output=True)
