"""Saving the settings file of a run that is training."""

import json
import time
from pathlib import Path

import pytest

import scrim
from scrim.callbacks import editing
from scrim.config import loading
from scrim.storage.changes import ChangeLog
from tests.callbacks.steering import column, replacing, saving, steer
from tests.running import UPDATE, newest

RATE = "ppo.actor_lr = {}\n".format


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(editing, "SETTLE_SECONDS", 0)


def causes(run):
    return [(c.steps["bot"] // UPDATE, c.cause) for c in ChangeLog(run / "changes.jsonl").changes]


def test_an_edit_is_applied_printed_stored_and_can_be_rolled_back(run, capsys, cli):
    edit = RATE(0.002) + "game.rewards.time = 3\nleague.opponents.idle = 1\n"
    edit += "game.starts = { near_ball = 0, random = 0, kickoff = 1 }"
    lines = steer(run, 8, RATE(0.001), {2: saving(edit)})
    assert column(lines, "actor_lr")[:4] == [0.001, 0.001, 0.002, 0.002]
    assert column(lines, "reward/time")[:2] == [None, None]
    assert lines[3]["reward/time"] == pytest.approx(3)
    assert any(column(lines, "versus/idle"))
    # The episodes went on through the change, and those after it begin at a kickoff.
    assert set(column(lines, "game/episode_steps")) == {None, 15}
    assert lines[0]["game/distance_to_ball"] < 2800 < lines[-1]["game/distance_to_ball"]
    said = capsys.readouterr().out
    assert "At 256 steps, mine.toml was saved.\n" in said
    assert "Changed ppo.actor_lr: 0.001 -> 0.002\n" in said
    assert causes(run) == [(2, "mine.toml was saved")]
    assert loading.read(run / "config.toml")["ppo"]["actor_lr"] == 0.002
    assert scrim.load_policy(run).game.rewards["time"] == 3

    assert "back at 256 steps" in cli("rollback", run).out
    assert causes(run) == []
    cli("train", "--out", run, "--steps", 3 * UPDATE)
    assert newest(run).metadata["config"]["ppo"]["actor_lr"] == 0.001
    assert "mine.toml was saved" in (run / "changes.undone.jsonl").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ppo.actor_lr = ", "mine.toml is not valid TOML"),
        (RATE(0.002) + "ppo.epoch = 2", "Did you mean ppo.epochs?"),
        (RATE(0.002) + "league.opponents.nobody = 0.1", "no run, policy file or player named"),
        (RATE(0.002) + "game.rewards.goal = { weight = 1, hight = 2 }", "hight"),
        (RATE(0.002) + 'game.rewards."later:term" = 1', "new or edited module"),
        (RATE(0.002) + "game.rewards.goal = 1e20", "too large to learn from"),
        (None, "There is no preset or file mine.toml"),
    ],
)
def test_a_broken_edit_changes_nothing_and_can_be_mended(run, capsys, text, message):
    Path("later.py").write_text("def term(state): return state.touched")
    broken = saving(text) if text else lambda _: Path("mine.toml").unlink()
    lines = steer(run, 4, RATE(0.001), {1: broken, 3: saving(RATE(0.003))})
    assert column(lines, "actor_lr") == [0.001, 0.001, 0.001, 0.003]
    said = capsys.readouterr().out
    assert message in said
    assert said.count("Nothing has changed, and training goes on.") == 1


def test_what_needs_a_restart_is_named_and_the_rest_is_applied(run, capsys):
    edit = RATE(0.002) + 'ppo.optimiser = "adam"\ngame.modes.2v2 = 1'
    lines = steer(run, 3, RATE(0.001), {1: saving(edit)})
    assert column(lines, "actor_lr") == [0.001, 0.002, 0.002]
    assert column(lines, "mode_steps/2v2") == [None] * 3
    keys = "game.observation.team_size, ppo.optimiser, game.modes.2v2"
    assert f"Not changed: {keys}. That needs a restart" in capsys.readouterr().out
    assert newest(run).metadata["config"]["ppo"]["optimiser"] == "muon"


def test_an_edit_wins_over_the_command_line_and_a_resume_keeps_it(run, capsys):
    given = {"ppo.actor_lr": 0.005}
    steer(run, 2, RATE(0.001), {1: saving(RATE(0.002))}, given)
    steer(run, 3, None, settings=given)
    assert "ppo.actor_lr stays 0.002, from mine.toml." in capsys.readouterr().out
    lines = steer(run, 4, None, settings={"ppo.actor_lr": 0.004})
    assert column(lines, "actor_lr") == [0.005, 0.002, 0.002, 0.004]
    assert causes(run) == [(1, "mine.toml was saved"), (3, "the run was resumed")]


def test_a_file_that_is_extended_is_followed_in_any_encoding(run):
    saving(RATE(0.001), "base.toml")(None)
    Path("mine.toml").write_text('extends = "base.toml"')
    edit = saving("PPO.Actor_LR = 2E-3\n", "base.toml", encoding="utf-16", newline="\r\n")
    assert column(steer(run, 3, None, {2: edit}), "actor_lr") == [0.001, 0.001, 0.002]


def test_a_preset_is_steered_through_the_runs_own_file(run):
    own, given = run / "config.toml", {"ppo.actor_lr": 0.001}
    edit = replacing(own, "actor_lr = 0.001", "actor_lr = 0.002 # mine")
    steer(run, 2, None, {1: edit}, given, "starter")
    assert "# mine" in own.read_text("utf-8")
    lines = steer(run, 3, None, settings=given, config="starter")
    assert column(lines, "actor_lr") == [0.001, 0.002, 0.002]


def test_edits_to_the_runs_own_file_that_wait_for_a_restart_are_not_lost(run):
    edit = replacing(run / "config.toml", "max_lag = 1\n", "max_lag = 7\n")
    steer(run, 3, "", {1: edit, 2: saving(RATE(0.002))})
    assert loading.read(run / "config.edited.toml")["workers"]["max_lag"] == 7
    assert loading.read(run / "config.toml")["ppo"]["actor_lr"] == 0.002


@pytest.mark.parametrize("config", ["mine.toml", None])
def test_an_edit_to_a_stopped_runs_own_file_is_applied(run, config):
    given = {"ppo.entropy": 0.03}
    steer(run, 0, RATE(0.001), settings=given)
    replacing(run / "config.toml", "actor_lr = 0.001", "actor_lr = 0.002")(None)
    replacing(run / "config.toml", "entropy = 0.03", "entropy = 0.04")(None)
    for _ in range(2):
        steer(run, 0, None, settings=given, config=config)
        ppo = loading.read(run / "config.toml")["ppo"]
        assert (ppo["actor_lr"], ppo["entropy"]) == (0.002, 0.04)
    replacing(run / "config.toml", "actor_lr = 0.002", "actor_lr = = 0.003")(None)
    with pytest.raises(scrim.UserError, match="not valid TOML"):
        steer(run, 0, None, config=config)


def test_larger_teams_in_the_runs_own_file_never_leave_the_bot_blind(run, capsys):
    edit = replacing(run / "config.toml", "1v1 = 1.0", "1v1 = 1.0\n2v2 = 9.0")
    assert column(steer(run, 3, "", {1: edit}), "mode_steps/2v2") == [None] * 3
    assert "game.modes.2v2. That needs a restart" in capsys.readouterr().out
    with pytest.raises(scrim.UserError, match="to see larger teams"):
        scrim.train(out=run, steps=0)


def test_what_waited_for_a_restart_takes_effect_at_the_next_one(run):
    steer(run, 2, "", {1: saving("workers.max_lag = 7")})
    assert newest(run).metadata["config"]["workers"]["max_lag"] == 1
    steer(run, 2, None)
    assert newest(run).metadata["config"]["workers"]["max_lag"] == 7


def test_a_file_is_read_only_once_it_has_been_left_alone(monkeypatch):
    monkeypatch.setattr(editing, "SETTLE_SECONDS", 1)
    file, saves = editing.WatchedFile(Path("mine.toml")), []
    for now, text in [(0, "seed = 1"), (0.9, "seed = 12"), (1.5, None), (2, None), (9, None)]:
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        if text:
            file.path.write_text(text)
        saves += [(now, file.read()[0].table)] if file.was_saved() else []
    assert saves == [(2, {"seed": 12})]


def test_the_stored_format_of_changes_is_still_read():
    path = Path(__file__).parents[1] / "formats" / "changes-1.jsonl"
    (change,) = ChangeLog(path).changes
    assert vars(change) | {"format": 1} == json.loads(path.read_text())


def test_a_first_drill_waits_for_a_restart_and_the_next_one_does_not(run, capsys):
    first = "game.drills.aerials = 0.25\n"
    lines = steer(run, 2, "", {1: saving(first)})
    assert "game.drills.aerials. That needs a restart" in capsys.readouterr().out
    assert not any(column(lines, "drill_share/aerials"))
    lines = steer(run, 9, None, {3: saving(first + "game.drills.saves = 0.25")})
    assert lines[2]["drill_share/aerials"] > 0
    assert any(column(lines, "drill_share/saves"))
