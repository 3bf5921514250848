"""The choices that tasks.py makes. CI runs its installs for real."""

import runpy
import sys
from pathlib import Path

import pytest

import tasks
from scrim.hardware import nvidia
from tests.hardware.cards import GTX_1080, RTX_4070


@pytest.fixture
def commands(monkeypatch):
    """What it would run, on a machine that cannot reach PyTorch's own server."""
    ran = []

    def succeeds(*command):
        ran.append(" ".join(map(str, command)))
        return "--torch-backend" not in command

    monkeypatch.setattr(tasks, "succeeds", succeeds)
    monkeypatch.setattr(tasks, "uv", lambda: "uv")
    return ran


@pytest.fixture
def environment(tmp_path):
    environment = tasks.Environment(tmp_path)
    environment.python = Path(sys.executable)
    return environment


@pytest.mark.parametrize(("card", "build"), [(GTX_1080, "cu126"), (RTX_4070, "auto")])
def test_the_build_suits_the_card_or_else_comes_from_the_index(
    commands, environment, monkeypatch, card, build
):
    monkeypatch.setattr(runpy, "run_path", lambda path: vars(nvidia) | {"cards": lambda: [card]})
    monkeypatch.setattr(environment, "_has", lambda module: False)
    environment.install([], None)
    assert [command.split()[-1] for command in commands] == [build, "torch", "."]


def test_a_build_that_was_asked_for_is_never_replaced_by_another(commands, environment):
    with pytest.raises(SystemExit, match="cu126"):
        environment.install([], "cu126")
    assert len(commands) == 1


def test_setting_up_again_does_only_what_is_new(commands, environment):
    for extras in ([], [], ["plot"], [], ["video"]):
        environment.install(extras, None)
    assert [command.split()[-1] for command in commands] == [".", ".[plot]", ".[plot,video]"]
    with pytest.raises(SystemExit, match="no extra named plots"):
        environment.install(["plots"], None)


def test_rlgym_gets_a_python_that_it_runs_on(commands, environment, monkeypatch, tmp_path):
    monkeypatch.setattr(environment, "version", lambda: (3, 14))
    with pytest.raises(SystemExit, match=r"3\.11 to 3\.12.*Delete"):
        environment.install(["rlgym"], None)
    environment.python = tmp_path / "not made yet"
    environment._require_python(tasks.NEWEST_FOR_RLGYM)
    assert "--python >=3.11,<3.13" in commands[0]
