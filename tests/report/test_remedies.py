"""The command that a report gives for a weakness."""

import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

import scrim
from scrim.players.resolve import resolve_player
from scrim.report import remedies
from scrim.report.remedies import remedy
from scrim.report.weaknesses import BASICS, SKILLS
from tests.running import UPDATE, train

SETTINGS = {"game.rewards.air": 0.01, "game.team_spirit": 0.5}


@pytest.fixture
def advice(monkeypatch):
    """The same settings for every weakness, whatever today's advice is."""
    monkeypatch.setattr(remedies, "settings_for", lambda weakness, policy: settings)
    settings = dict(SETTINGS)
    return settings


def command(spec, weakness="aerials", mode="1v1", **options):
    return remedy(weakness, resolve_player(str(spec)), mode, **options).command


def test_every_piece_of_advice_gives_a_command(run):
    train(run, 1)
    for player in map(resolve_player, (str(run), "ace")):
        for weakness in BASICS | SKILLS:
            found = remedy(weakness, player, "2v2")
            assert found.command or not found.settings, found.note


def test_the_command_trains_on_from_the_bot_in_the_reports_mode(cli, advice):
    train("my runs/old bot", 1)
    typed = command("my runs/old bot+search+kickoff", "spacing", "2v2")
    assert typed == (
        'scrim train --from "my runs/old bot" --out runs/old-bot-spacing --minutes 30 '
        "--set game.modes.2v2=1 --set game.rewards.air=0.01 --set game.team_spirit=0.5"
    )
    cli(*shlex.split(typed)[1:], "--steps", UPDATE)
    policy = scrim.load_policy("runs/old-bot-spacing")
    assert policy.game.modes == {"1v1": 1, "2v2": 1}
    assert (policy.game.seen_team_size, policy.inherited_steps) == (2, UPDATE)
    assert "--out runs/old-bot-spacing-2 " in command("my runs/old bot", "spacing", "2v2")
    assert "modes" not in command("runs/old-bot-spacing", "spacing", "2v2")
    assert "game.modes.3v3=2 " in command("runs/old-bot-spacing", "spacing", "3v3")


def test_a_shared_command_names_no_folder_outside_the_current_one(run, advice, monkeypatch):
    train(run, 1)
    assert "--from run " in command(run, shared=True)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert run.as_posix() in command(run)
    shared = remedy("aerials", resolve_player(f"{run}@bot"), "1v1", shared=True)
    assert "--from run@bot --out runs/run-bot-aerials " in shared.command
    assert run.parent.name not in str(shared) and "in the folder that holds" in shared.note


def test_a_path_is_quoted_so_that_every_shell_reads_it_or_gets_no_command(run, advice):
    train(run, 1)
    paths = {"a&b (2)": '"a&b (2)"', "a,b": '"a,b"', "-a": '"./-a"', "@a": '"@a"'}
    for name, typed in (paths | dict.fromkeys(("$a", "50%a%", "a!b", "a`b"))).items():
        shutil.copy(run / "policy.safetensors", name)
        assert f"--from {typed} " in command(name) if typed else command(name) is None


def test_with_no_command_there_is_a_reason(run, advice):
    script = remedy("aerials", resolve_player("chaser"), "1v1")
    assert script.command is None and "cannot train on from" in script.note
    assert tomllib.loads(script.toml) == {"game": {"rewards": {"air": 0.01}, "team_spirit": 0.5}}
    train(run, 1)
    advice["game.team_spirit"] = 2
    refused = remedy("aerials", resolve_player(str(run)), "1v1")
    assert refused.command is None and "team_spirit" in refused.note
    advice.clear()
    none = remedy("spacing", resolve_player(str(run)), "2v2")
    assert (none.settings, none.command, none.note) == (
        {},
        None,
        "No setting is known to mend this.",
    )
