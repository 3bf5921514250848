"""Settings that change by themselves: at a mark in a metric, or on a schedule."""

import numpy as np
import pytest

import scrim
from scrim.callbacks import editing
from scrim.config.validation import check
from scrim.workers.sizing import choose_sizes
from tests.callbacks.steering import Script, column, replacing, saving, steer
from tests.running import SMALL, UPDATE, metrics, newest, train

STAGES = """
ppo.actor_lr = 0.001
[stages.first]
when = "mine/Skill >= 3"
updates = 2
ppo.actor_lr = 0.002
game.rewards.time = 1
[stages.teams]
when = "steps > 700"
game.modes = { 1v1 = 0, 2v2 = 1 }
"""
SKILL = {
    number: lambda update, skill=skill: update.log("mine/skill", skill)
    for number, skill in enumerate([4, 0, 5, 1], 1)
}


def test_stages_begin_in_order_and_survive_every_way_of_resuming(run, capsys, cli):
    lines = steer(run, 5, STAGES, SKILL)
    assert column(lines, "actor_lr") == [0.001] * 4 + [0.002]
    assert (
        "At 512 steps, the stage first began, as mine/Skill reached 3." in capsys.readouterr().out
    )
    assert scrim.load_policy(run).game.observation.team_size == 2
    cli("train", "--out", run, "--steps", 7 * UPDATE)
    lines = steer(run, 8, None)
    assert column(lines, "stage") == [0, 0, 0, 0, 1, 1, 2, 2]
    assert column(lines, "mode_steps/2v2") == [None] * 6 + [UPDATE] * 2
    assert (lines[-1]["actor_lr"], lines[-1]["reward/time"]) == (0.002, 1)
    assert "Changed" not in capsys.readouterr().out

    train("branch", 1, config="mine.toml", start_from=run)
    train("anew", 1, config="mine.toml", start_from=run, reset_steps=True)
    assert [metrics(run.parent / own)[0]["stage"] for own in ("branch", "anew")] == [2, 0]
    cli("rollback", run)
    assert [own["begun"] for own in newest(run).metadata["config"]["stages"].values()] == [1, 0]


def test_the_latest_change_wins_between_a_stage_and_the_file(run, monkeypatch):
    monkeypatch.setattr(editing, "SETTLE_SECONDS", 0)
    text = 'ppo.actor_lr = {}\n[stages.one]\nwhen = "updates > 99"\nbegun = {}\nppo.actor_lr = {}'
    edits = [(1, "true", 2), (3, "true", 2), (3, "true", 4.0)]
    actions = {
        n: saving(text.format(f"{a}e-4", b, f"{c}e-4")) for n, (a, b, c) in enumerate(edits, 1)
    }
    steer(run, 4, text.format("1e-4", "false", "2e-4"), actions)
    lines = steer(run, 5, text.format("5e-4", "true", "4e-4"))
    assert column(lines, "actor_lr") == [1e-4, 2e-4, 3e-4, 4e-4, 5e-4]


def test_a_stage_begins_once_though_the_file_is_cut_short(run, monkeypatch, capsys):
    monkeypatch.setattr(editing, "SETTLE_SECONDS", 0)
    text = 'ppo.actor_lr = 0.001\n[stages.one]\nwhen = "updates < 2"\nppo.actor_lr = 0.002'
    undo = replacing(run / "config.toml", "begun = true", "begun = false")
    lines = steer(run, 6, text, {2: saving(""), 3: saving(text), 5: undo})
    assert column(lines, "actor_lr") == [0.001] + [0.002] * 5
    said = capsys.readouterr().out
    assert said.count("the stage one began") == said.count("no file can undo that") == 1


def test_a_stage_counts_the_updates_that_have_its_metric_across_a_resume(run):
    rare = dict.fromkeys((1, 4, 6), lambda update: update.log("mine/rare", 1))
    steer(run, 5, '[stages.one]\nwhen = "mine/rare > 0"\nupdates = 3', rare)
    assert column(steer(run, 7, None, rare), "stage") == [0] * 6 + [1]


def test_a_misspelt_metric_is_pointed_out_once(run, capsys):
    later = '[stages.two]\nwhen = "share/ace/1v1 > 0.5"'
    steer(run, 11, '[stages.one]\nwhen = "touches_per_minute > 10"\n' + later)
    said = capsys.readouterr().out
    assert said.count("Did you mean game/touches_per_minute?") == said.count("Warning") == 1


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ('when = "kl = 1"', "stages.one.when: expected a metric, > or <, and a number"),
        ('when = "kl > 1,5"', "expected a number"),
        ('when = "kl > 1"\nlearner = "red"', "there is no red"),
        ('when = "kl > 1"\nppo.epoch = 2', "in the stage one: there is no setting ppo.epoch"),
        ('when = "kl > 1"\ngame.tick_skip = 4', "game.tick_skip cannot change while a run trains"),
        ('when = "kl > 1"\nleague.opponents.nobody = 1', "The stage one: league.opponents"),
        ('when = "kl > 1"\ngame.rewards."missing:term" = 1', "there is no missing.py"),
    ],
)
def test_a_stage_that_would_fail_is_refused_before_training(run, stage, message):
    with pytest.raises(scrim.UserError, match=message):
        steer(run, 1, f"[stages.one]\n{stage}")
    assert not run.exists()


def test_the_modes_follow_their_schedules(run):
    modes = {"1v1": [[256, 1], [768, 0]], "2v2": [[256, 0], [768, 1]]}
    train(run, 10, {"game.modes": modes})
    duels, teams = (column(metrics(run), f"mode_steps/{mode}") for mode in modes)
    assert [bool(steps) for steps in teams] == [False] * 3 + [True] * 7
    assert [bool(steps) for steps in duels] == [True] * 6 + [False] * 4


def test_team_spirit_follows_its_schedule(run, monkeypatch):
    from scrim.algorithms.ppo import PPO

    gaps, update = [], PPO.update

    def spy(ppo, segments, steps):
        mates = np.concatenate([segment.rewards for segment in segments]).reshape(-1, 2)
        gaps.append(abs(mates[:, 0] - mates[:, 1]).max())
        return update(ppo, segments, steps)

    monkeypatch.setattr(PPO, "update", spy)
    train(run, 3, {"game.modes": {"2v2": 1}, "game.team_spirit": [[0, 0], [256, 1]]})
    assert min(gaps[:2]) > 1e-3 > 1e-6 > gaps[2]


def test_the_iteration_follows_its_schedule_and_a_change(run):
    shrink = Script({4: lambda update: update.change({"ppo.iteration_steps": 128})})
    train(run, 10, {"ppo.iteration_steps": [[128, 128], [256, 384]]}, callbacks=[shrink])
    assert np.diff([0, *column(metrics(run), "steps")]).tolist() == [128, 128, 384, 384, 128, 128]


def test_the_seats_suit_the_smallest_iteration_to_come_and_the_memory_the_largest():
    def sizes(iteration, steps=0):
        workers = {"count": 0, "segment_steps": SMALL["workers.segment_steps"]}
        config = check({"ppo": {"iteration_steps": iteration}, "workers": workers}, "")
        return choose_sizes(config, "cpu", steps)

    assert [sizes([[0, 256], [1e6, 2048]], steps).seats for steps in (0, 2e6)] == [32, 256]
    assert sizes([[0, 2048], [1e6, 256]]).seats == 32
    with pytest.raises(scrim.UserError, match="GB of experience"):
        check_memory = {"iteration_steps": [[0, 256], [1e9, 1e8]], "reuse": 100}
        choose_sizes(check({"ppo": check_memory}, ""), "cpu")
