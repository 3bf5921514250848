import errno
import os

import numpy as np
import pytest
from pytest import approx

import scrim
from scrim import ScrimError, UserError
from scrim.storage.folders import RunFolder
from scrim.storage.lock import locked
from tests.running import UPDATE, checkpoints, contents, metrics, newest, train

EVERY_UPDATE = {"checkpoints.every_seconds": 0}


def same_arrays(a, b):
    return a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)


def test_one_process_gives_the_same_run_for_the_same_seed(tmp_path):
    league = {"league.past_share": 0.5, "league.pool_every": 1, "league.evaluation_share": 0.3}
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(tmp_path / name, 5, league | {"seed": seed})
    a, b, c = (newest(tmp_path / name).arrays for name in "abc")
    assert same_arrays(a, b)
    assert not same_arrays(a, c)


def test_each_update_logs_its_metrics(run):
    train(run)
    line = metrics(run)[-1]
    assert (line["steps"], line["updates"], line["lag"], line["dropped_steps"]) == (256, 2, 0, 0)
    learning = {"entropy", "kl", "clip_share", "explained_variance", "actor_update_size"}
    time = {"seconds", "seconds/learning", "seconds/waiting", "worker_seconds/inference"}
    assert line.keys() >= learning | time | {"reward/goal", "game/speed", "game/episode_seconds"}


def test_a_resumed_run_goes_on_with_all_it_knew(run):
    train(run, 3, {"ppo.actor_lr": [[0, 1e-3], [10 * UPDATE, 0]], "ppo.batch_steps": UPDATE})
    status = scrim.train(out=run, steps=5 * UPDATE)
    saved = newest(run).arrays
    assert (status["updates"], status["contributors"]) == (5, {"local": 5 * UPDATE})
    assert (saved["returns/count"], saved["adam/actor/1/step"]) == (5 * UPDATE, 5)
    assert metrics(run)[-1]["actor_lr"] == approx(6e-4)
    seconds = [line["seconds"] for line in metrics(run)]
    assert seconds == sorted(seconds)


def test_new_settings_win_and_each_change_is_printed(run, capsys):
    train(run, 1, {"ppo.actor_lr": 0.001})
    train(run, 2, {"ppo.actor_lr": 0})
    assert "Changed ppo.actor_lr: 0.001 -> 0.0" in capsys.readouterr().out
    assert metrics(run)[-1]["actor_update_size"] == 0


@pytest.mark.parametrize(
    ("key", "value"), [("policy.actor", [32]), ("game.observation.name", "default")]
)
def test_settings_that_no_longer_fit_are_refused_by_name(run, key, value):
    train(run)
    before = contents(run)
    with pytest.raises(UserError, match=f"{key} is"):
        train(run, 3, {key: value})
    assert contents(run) == before


def test_a_damaged_checkpoint_gives_way_to_the_one_before(run, capsys):
    train(run, 3, EVERY_UPDATE)
    damaged = checkpoints(run)[-1]
    damaged.write_bytes(damaged.read_bytes()[:-9])
    train(run, 4, EVERY_UPDATE)
    said = capsys.readouterr().out
    assert f"{damaged.name} cannot be read" in said
    assert "at 256 steps" in said
    assert [line["updates"] for line in metrics(run)] == [1, 2, 3, 4]


def test_with_no_readable_checkpoint_it_refuses_to_start_again(run):
    train(run)
    for path in checkpoints(run):
        path.write_bytes(b"")
    before = contents(run)
    with pytest.raises(UserError, match=r"No checkpoint .* can be read"):
        train(run, 3)
    assert contents(run) == before


def test_pruning_keeps_the_newest_the_milestones_the_pool_and_what_is_not_ours(run):
    keeping = {"checkpoints.keep": 2, "checkpoints.milestone_steps": 3 * UPDATE}
    settings = EVERY_UPDATE | keeping | {"league.pool_every": 1}
    train(run, 1, settings)
    strays = [run / "checkpoints" / name for name in (".DS_Store", "00000000-0 copy.safetensors")]
    for stray in strays:
        stray.write_text("mine")
    train(run, 8, settings)
    kept = [int(path.stem.split("-")[1]) for path in checkpoints(run) if path not in strays]
    assert kept == [updates * UPDATE for updates in (0, 3, 4, 6, 7, 8)]
    assert all(stray.exists() for stray in strays)
    assert len(list(run.glob("pool/bot-*"))) == 9


def test_a_full_disk_is_named_and_the_last_checkpoint_stays_whole(run, monkeypatch):
    train(run)
    before, real = contents(run / "checkpoints"), os.fsync

    def full_once_training(handle):
        if len(metrics(run)) > 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(handle)

    monkeypatch.setattr(os, "fsync", full_once_training)
    with pytest.raises(ScrimError, match=r"Could not write .*No space left"):
        train(run, 3)
    assert contents(run / "checkpoints") == before


def test_from_branches_off_any_checkpoint_and_the_same_command_resumes(run, tmp_path):
    train(run, 3, EVERY_UPDATE)
    source, branch = checkpoints(run)[1], tmp_path / "branch"
    scrim.train(out=branch, steps=0, start_from=source)
    observation = np.ones(116 + 90)  # with the action mask
    expected = scrim.load_policy(source).probabilities(observation)
    assert scrim.load_policy(branch).probabilities(observation) == approx(expected)
    for updates in (1, 2):
        scrim.train(out=branch, steps=updates * UPDATE, start_from=source)
    assert [line["steps"] for line in metrics(branch)] == [UPDATE, 2 * UPDATE]
    with pytest.raises(UserError, match="did not start from"):
        scrim.train(out=run, start_from=source)


def test_from_a_policy_with_the_steps_reset(run, tmp_path):
    train(run, 3, {"policy.normalise_observations": True})
    changes = {"policy.normalise_observations": True, "policy.critic": [8, 8]}
    source = run / "policy.safetensors"
    status = train(tmp_path / "branch", 1, changes, start_from=source, reset_steps=True)
    assert status["steps"] == UPDATE


def test_a_lock_keeps_a_second_learner_out(run):
    with locked(RunFolder(run)), pytest.raises(UserError, match="Another learner"):
        train(run)


@pytest.mark.parametrize("name", ["config.toml", "best.safetensors"])
def test_a_folder_of_someone_elses_files_is_not_overwritten(run, name):
    run.mkdir()
    (run / name).write_text("# mine")
    with pytest.raises(UserError, match=f"would overwrite {name}"):
        train(run)


def test_every_mode_trains_in_one_run(run, engine):
    modes = ["1v1", "2v2", "3v3", "1v0", "2v1"]
    settings = {"game.modes": dict.fromkeys(modes, 1), "game.engine": engine, "game.tick_skip": 5}
    assert train(run, 8, settings | {"league.past_share": 0.5})["engine"] == engine
    assert {f"mode_steps/{mode}" for mode in modes} <= {k for line in metrics(run) for k in line}


@pytest.mark.cuda
def test_a_run_moves_between_cuda_and_the_cpu(run):
    for updates, device in ((4, "cuda"), (6, "cpu"), (8, "cuda")):
        settings = {"ppo.device": device, "workers.count": 2, "league.pool_every": 2}
        status = train(run, updates, settings)
    assert status["steps"] >= 8 * UPDATE
    assert all(line["actor_update_size"] > 0 for line in metrics(run))
