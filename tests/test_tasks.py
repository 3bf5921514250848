"""The choices that tasks.py makes. CI runs its installs for real."""

import runpy
import sys

import pytest

import tasks
from scrim.hardware import nvidia
from tests.hardware.cards import GTX_1080, RTX_4070


@pytest.fixture
def commands(monkeypatch, tmp_path):
    """What it would run, on a machine that cannot reach PyTorch's own server."""
    ran = []

    def succeeds(*command):
        ran.append(" ".join(map(str, command)))
        return "--torch-backend" not in command

    monkeypatch.setattr(tasks, "succeeds", succeeds)
    monkeypatch.setattr(tasks, "uv", lambda: "uv")
    monkeypatch.setattr(tasks, "PYTHON", tasks.Path(sys.executable))
    monkeypatch.setattr(tasks, "VENV", tmp_path)
    monkeypatch.setattr(tasks, "RECORD", tmp_path / "record.json")
    return ran


@pytest.mark.parametrize(("card", "build"), [(GTX_1080, "cu126"), (RTX_4070, "auto")])
def test_the_build_suits_the_card_or_else_comes_from_the_index(commands, monkeypatch, card, build):
    monkeypatch.setattr(runpy, "run_path", lambda path: vars(nvidia) | {"cards": lambda: [card]})
    monkeypatch.setattr(tasks, "HAS_TORCH", "print(False)")
    tasks.install_torch(None)
    assert [command.split()[-1] for command in commands] == [build, "torch"]


def test_a_build_that_was_asked_for_is_never_replaced_by_another(commands):
    with pytest.raises(SystemExit, match="cu126"):
        tasks.install([], "cu126")
    assert len(commands) == 1


def test_setting_up_again_does_only_what_is_new(commands):
    for extras in ([], [], ["plot"], [], ["video"]):
        tasks.install(extras, None)
    assert [command.split()[-1] for command in commands] == [".", ".[plot]", ".[plot,video]"]
    with pytest.raises(SystemExit, match="no extra named plots"):
        tasks.install(["plots"], None)
