import json

import numpy as np
import pytest
from pytest import approx

import scrim
from scrim.players.resolve import members_of, policy_file
from scrim.storage.folders import RunFolder
from scrim.storage.lock import locked
from tests.running import contents, metrics, newest, train

CUES = np.eye(4)


def by_name(report):
    return {member["name"]: member for member in report["lineage"]}


def test_a_member_that_cannot_learn_gives_way_to_a_mutated_copy_of_the_best(evolve, run):
    report = evolve(1).report
    members, best = by_name(report), report["best"]
    heir = members[members["dunce"]["replaced_by"]]
    assert (heir["name"], heir["parent"], heir["born"]) == (f"{best}-2", best, 1)
    assert [row["name"] for row in report["standings"]][::2] == [best, "dunce"]
    wins, draws = np.array(report["wins"]), np.array(report["draws"])
    assert (wins + wins.T + draws == 30 * (1 - np.eye(3))).all()
    copy, original = (newest(run / "members" / name) for name in (heir["name"], best))
    assert all(np.array_equal(copy.arrays[key], array) for key, array in original.arrays.items())
    assert (copy.metadata["steps"], copy.metadata["updates"]) == (384, 2)
    rate = heir["settings"]["ppo.actor_lr"]
    assert rate != 0.2 and 0.2 / 1.5 <= rate <= 0.2 * 1.5
    evolve(2)
    lines = metrics(run / "members" / heir["name"])
    assert [(line["steps"], line["actor_lr"]) for line in lines] == [(576, rate), (768, rate)]
    assert metrics(run / "members" / best)[1]["versus/rivals"] > 0.6


def test_members_are_players_and_the_folder_is_its_best(evolve, cli, run, tmp_path):
    best = evolve(1).report["best"]
    assert policy_file(run) == run / "members" / best / "policy.safetensors"
    assert members_of(run)[:2] == [f"{run}@{best}", f"{run}@{best}-2"]
    assert len(members_of(run)) == 3
    assert scrim.match(run, f"{run}@ Dunce")["score"] > 0.7
    assert f"It has: {best}, " in cli("match", run, f"{run}@z", code=2).err
    cli("export", f"{run}@b", "--to", "torchscript", "--out", "b.pt")
    cli("train", "--from", f"{run}@b", "--out", "on", "--steps", 0)
    assert newest(tmp_path / "on").arrays["returns/count"] == 384
    expected = scrim.load_policy(f"{run}@b").probabilities(CUES)
    assert scrim.load_policy(tmp_path / "on").probabilities(CUES) == approx(expected)
    assert "holds a population" in cli("train", "--out", run, "--steps", 0, code=2).err


def test_the_members_of_a_run_are_its_pool(run):
    train(run, 2, {"league.pool_every": 1})
    (run / "pool" / "bot-1.safetensors").unlink()
    assert members_of(run) == [f"{run}@{name}" for name in ("bot-0", "chaser", "ace", "bot-2")]
    with pytest.raises(scrim.UserError, match="is no population, nor a run with a pool"):
        members_of(run / "checkpoints")


def test_the_report_trains_nothing_and_may_be_read_during_training(evolve, cli, run):
    report = evolve(1).report
    before = contents(run)
    with locked(RunFolder(run)):
        assert json.loads(cli("population", "--out", run, "--report", "--json").out) == report
        text = cli("population", "--out", run, "--report").out
        assert "Another learner" in evolve(2, code=2).err
    last, lines = report["standings"][2], [line.split() for line in text.split("\n")]
    record = [str(last[key]) for key in ("wins", "draws", "losses")]
    assert ["3", "dunce", f"{last['elo']:.0f}", *record, "1", "1.0e-9"] in lines
    assert ["3", "dunce", *map(str, report["wins"][2][:2]), "-"] in lines
    assert contents(run) == before


def test_saved_settings_serve_a_resume_and_a_change_reaches_mutated_members(evolve, run):
    heir = evolve(1).report["lineage"][-1]
    result = evolve(2, "ppo.actor_lr=0.02", config=None)
    assert "Changed ppo.actor_lr: 0.2 -> 0.02" in result.err
    rate = metrics(run / "members" / heir["name"])[-1]["actor_lr"]
    assert rate == approx(heir["settings"]["ppo.actor_lr"] / 10, rel=1e-3)


def test_disk_use_is_bounded_and_spares_milestones_and_what_is_not_ours(evolve, run):
    settings = ["population.keep_replaced=1", "checkpoints.keep=2"]
    settings += ["population.threshold=0.5", "population.temperature=1"]
    settings += ["checkpoints.milestone_steps=1500"]
    evolve(0, *settings)
    (notes := run / "members" / "dunce" / "notes.txt").write_text("mine")
    lineage = evolve(6, *settings).report["lineage"]
    assert len(lineage) > 5
    assert len(list(run.glob("members/*/policy.safetensors"))) == 3 + 1
    saves = [path.name for path in run.glob("members/*/checkpoints/*")]
    assert sum("milestone" in name for name in saves) == 3
    assert len(saves) <= 2 * 4 + 3
    assert list(notes.parent.iterdir()) == [notes]
    assert not list(run.glob("round-*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("population.gmes=5", "Did you mean population.games?"),
        ("round_steps=5", "Did you mean population.round_steps?"),
        ("population.size=33", "population.size: should be less than or equal to 32"),
        ("population.size=1", "one member has nobody to play"),
        ("population.mutate=[entropy, cilp]", "population.mutate: there is no 'cilp'"),
        ("population.mode=2v2", "population.mode: quiz:Quiz has one mode"),
        ("population.members.x.ppo.epohcs=2", "no setting population.members.x.ppo.epohcs. Did"),
        ("population.members.x.ppo.gamma=2", "population.members.x.ppo.gamma: should be less"),
        ("population.members.x.role=nemisis", "Did you mean nemesis?"),
        ("population.members.x.role=survivor", "this game has no reward for lasting"),
        ("population.members.x.target=a", "only a nemesis or a survivor has one"),
        ("population.members.x={role='nemesis', target='dunse'}", "Did you mean dunce?"),
        ("population.members.x.game.env=quiz:Other", "members play one game"),
        ("population.members.con.policy.actor=[4]", "one that Windows keeps"),
        ("population.members.x.policy.network=nets:Mine", "there is no nets.py"),
        ("learners.blue.side=blue", "a population has population.members in their place"),
        ("game.env=quiz:Solitaire", "A population needs two sides"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(evolve, run, change, message):
    assert message in evolve(1, change, code=2).err
    assert not run.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("population.size=4", "began with the members a, b, dunce, and the settings have a, b, c,"),
        ("policy.actor=[9]", "policy.actor is [9], but it was trained with []"),
    ],
)
def test_settings_that_no_longer_fit_are_refused(evolve, run, change, message):
    evolve(0)
    before = contents(run)
    assert message in evolve(1, change, code=2).err
    assert contents(run) == before


@pytest.mark.parametrize("name", ["population.toml", "config.toml", "members"])
def test_a_folder_of_other_files_is_left_alone(evolve, cli, run, name):
    run.mkdir()
    (run / name).write_text("# mine")
    assert "Choose another --out" in evolve(1, code=2).err
    assert "holds no population" in cli("population", "--out", run, "--report", code=2).err
    assert contents(run) == {run / name: b"# mine"}
