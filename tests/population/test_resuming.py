import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from scrim.population.tournament import MatchJob
from scrim.storage import files
from tests.running import alive, checkpoints, contents, metrics, newest, wait_for

TIDY = ["population.keep_replaced=0", "checkpoints.keep=1"]


def outcome(folder):
    """All that a population is, but for its timings."""
    members = sorted((folder / "members").iterdir())
    return {
        "rounds": (folder / "rounds.jsonl").read_text().splitlines()[-1],
        "files": sorted(path.name for path in folder.iterdir() if path.suffix != ".png"),
        "policies": {own.name: (own / "policy.safetensors").read_bytes() for own in members},
        "learners": [{k: a.tobytes() for k, a in newest(own).arrays.items()} for own in members],
        "metrics": [[line["steps"] for line in metrics(own)] for own in members],
    }


def rounds_of(folder):
    path = folder / "rounds.jsonl"
    return path.read_text().count("\n") - 1 if path.exists() else -1


def test_a_kill_at_any_write_or_removal_changes_nothing(evolve, run, tmp_path, monkeypatch):
    """The folder is copied as a kill would leave it: in mid-write, and with no tidying up."""
    left, flush = [], files._flush

    def copy():
        left.append(shutil.copytree(run, tmp_path / f"killed-{len(left)}"))

    def copy_it_torn(file, durable):
        if Path(file.name).is_relative_to(run):  # and not in the cache
            file.flush()
            copy()
            os.truncate(left[-1] / Path(file.name).relative_to(run), max(file.tell() - 10, 0))
        flush(file, durable)

    def after_a_copy(remove):
        def call(path):
            if path.exists():
                copy()
            remove(path)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(files, "_flush", copy_it_torn)
        patch.setattr(Path, "unlink", after_a_copy(Path.unlink))
        patch.setattr(Path, "rmdir", after_a_copy(Path.rmdir))
        evolve(1, *TIDY)
    assert len(left) > 30
    for folder in left:
        assert "cannot be read" not in evolve(1, *TIDY, out=folder).err
        assert outcome(folder) == outcome(run), folder.name


def test_a_resume_plays_only_the_pairs_that_are_left(evolve, monkeypatch):
    played, play = [], MatchJob.__call__

    def play_and_interrupt(pair, advance):
        played.append(pair.terms)
        if len(played) == 3:
            signal.raise_signal(signal.SIGINT)
        return play(pair, advance)

    monkeypatch.setattr(MatchJob, "__call__", play_and_interrupt)
    assert evolve(1).report["round"] == 0
    assert evolve(1).report["round"] == 1
    assert played[3:] == [played[2]]


def test_a_stop_within_a_turn_keeps_its_updates(cli, quiz, run):
    endless = ["--set", "population.round_steps=192e6", "--minutes", 0.005]
    for _ in range(2):
        assert "No round has finished" in cli("population", quiz, "--out", run, *endless).out
    steps = [line["steps"] for line in metrics(run / "members" / "dunce")]
    assert np.array_equal(steps, 192 * np.arange(1, len(steps) + 1))
    assert newest(run / "members" / "dunce").metadata["steps"] == 192 * len(steps)


def test_a_damaged_checkpoint_gives_way_to_the_one_before(evolve, run):
    evolve(2)
    own = run / "members" / "a"
    for path in (checkpoints(own)[-1], own / "policy.safetensors"):
        path.write_bytes(path.read_bytes()[:-9])
    assert "00000002-768.safetensors cannot be read" in evolve(3).err
    assert [line["steps"] for line in metrics(own)] == list(range(192, 1153, 192))


def test_a_member_without_checkpoints_is_not_begun_again(evolve, run):
    evolve(1)
    shutil.rmtree(run / "members" / "a" / "checkpoints")
    before = contents(run)
    assert "has no checkpoint" in evolve(2, code=2).err
    assert contents(run) == before


@pytest.mark.posix
def test_workers_outlive_turns_are_restarted_and_die_with_a_sigkill(launch, evolve, quiz, run):
    changes = ["--set", TIDY[0], "--set", TIDY[1], "--set", "workers.timeout_seconds=3"]
    process = launch("population", quiz, "--out", run, "--workers", 2, *changes)
    wait_for(lambda: rounds_of(run) >= 1)
    workers, seen = process.workers(), rounds_of(run)
    workers[0].terminate()  # as when the whole group is told: stopping is for the parent
    wait_for(lambda: rounds_of(run) > seen + 1)
    assert len(workers) == 2 and process.workers() == workers
    assert "Another learner" in evolve(1, code=2).err
    workers[0].kill()
    workers[1].suspend()
    wait_for(lambda: "exit code -9" in process.output and "no progress for 3 s" in process.output)
    seen = rounds_of(run)
    wait_for(lambda: rounds_of(run) > seen)
    children = process.children(recursive=True)
    process.kill()
    process.wait()
    wait_for(lambda: not any(map(alive, children)), seconds=30)
    goal = rounds_of(run) + 1
    evolve(goal, *TIDY)
    evolve(goal, *TIDY, out=run.with_name("undisturbed"))
    assert outcome(run) == outcome(run.with_name("undisturbed"))


@pytest.mark.posix
def test_ctrl_c_saves_the_turn_that_a_worker_has_in_hand(launch, quiz, run):
    endless = ["--set", "population.round_steps=1e9", "--workers", 1]
    process = launch("population", quiz, "--out", run, *endless, start_new_session=True)
    own = run / "members" / "dunce"
    wait_for(lambda: metrics(own))
    children = process.children()
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(120) == 0
    assert newest(own).metadata["steps"] == metrics(own)[-1]["steps"]
    assert "Traceback" not in process.output and "failed" not in process.output
    wait_for(lambda: not any(map(alive, children)), seconds=30)
