import json
import shutil
from pathlib import Path

import pytest
from pytest import approx

from scrim.league.chart import require_room_for_picture
from scrim.storage.files import UNFINISHED
from scrim.storage.folders import RunFolder
from scrim.storage.lock import is_locked
from scrim.sweep.jobs import Training
from scrim.sweep.variants import read_variants
from tests.callbacks.steering import column
from tests.running import UPDATE, flags, metrics, newest, train, wait_for

SAMPLE = Path(__file__).parents[1] / "formats" / "sweep-1"
TANKS = ["tanks", *flags({"league.pool_every": 0}, shorten=False), "--points", 8]
RUNS = Path("runs/sweep/runs")
# Each side is asked for a colour, and the one that answers better wins. It is learned at once.
GAME = """
import numpy as np

class Colours:
    teams, actions = [0, 1], 4

    def __init__(self, count, rng):
        self.rng, self.cue = rng, np.zeros((count, 2), int)

    def reset(self, which):
        self.cue[which] = self.rng.integers(4, size=(which.sum(), 2))

    def observe(self):
        return np.eye(4, dtype=np.float32)[self.cue]

    def step(self, actions):
        return actions == self.cue, True, False
"""
COLOURS = """
game.env = "colours:Colours"
policy = { actor = [16], critic = [16] }
workers = { count = 0, segment_steps = 2 }
ppo = { iteration_steps = 256, batch_steps = 64, actor_lr = 0.01, device = "cpu" }
league = { pool_every = 0, yardsticks = ["random"] }
"""


@pytest.fixture
def colours():
    Path("colours.py").write_text(GAME)
    Path("colours.toml").write_text(COLOURS)
    return ["sweep", "colours.toml", "--jobs", 1, "--points", 1024]


def by_variant(result):
    return {row["variant"]: row for row in json.loads(result.out)["variants"]}


def test_it_stops_the_loser_and_calls_a_small_difference_noise(cli, colours):
    Path("variants.toml").write_text("[frozen]\nppo.actor_lr = 0\n[twin]\nppo.clip = 0.21\n")
    command = [*colours, "--variants", "variants.toml", "--steps", 4096, "--seeds", 1]
    rows = by_variant(cli(*command, "--json"))
    assert {name: (row["verdict"], row["steps"]) for name, row in rows.items()} == {
        "base": ("", 4096),
        "twin": ("within the noise", 4096),
        "frozen": ("stopped early", 2048),
    }
    assert rows["base"]["shares"]["random"]["share"] > 0.9
    assert newest(RUNS / "twin-seed1").metadata["config"]["seed"] == 1
    assert Path("runs/sweep/sweep.png").read_bytes().startswith(b"\x89PNG")

    results = Path("runs/sweep/results.jsonl").read_bytes()
    assert cli(*command).out.splitlines()[4].split()[:3] == ["frozen", "stopped", "early"]
    assert Path("runs/sweep/results.jsonl").read_bytes() == results, "nothing is done twice"
    assert "other --steps" in cli(*command, "--steps", 8192, code=2).err


def test_runs_get_equal_time_and_a_failing_one_leaves_the_others(cli, colours):
    fault = "assert len(self.cue) != 7 or self.rng.random() > 0.02\n        return actions"
    Path("colours.py").write_text(GAME.replace("return actions", fault))
    variants = ["--variant", "ppo.epochs=4", "--variant", "unlucky: workers.seats=14"]
    result = cli(*colours, *variants, "--minutes", 0.02, "--keep-losers", "--json", code=1)
    rows = by_variant(result)
    assert rows.pop("unlucky")["verdict"] == "failed"
    assert "Failed: unlucky-seed0" in result.err
    assert all(row["stage"] == 4 and row["seconds"] >= 1.1 for row in rows.values())
    assert rows.keys() == {"base", "epochs=4"}


def test_every_run_forks_from_one_checkpoint_and_plays_points(cli, run):
    train(run, 3)
    given = ["--variant", "ppo.actor_lr=0", "--steps", 4 * UPDATE, "--points", 2, "--jobs", 1]
    rows = by_variant(cli("sweep", "--from", run, *given, "--json"))
    assert [moment["steps"] for moment in rows["base"]["history"]] == [128, 256, 384, 512]
    assert list(rows["base"]["shares"]) == ["chaser", "ace", "the others"]
    before, still = newest(run).under("actor"), newest(RUNS / "actor_lr=0-seed0").under("actor")
    assert still["output.weight"] == approx(before["output.weight"])


def test_it_resumes_after_a_kill(cli, launch):
    command = ["sweep", *TANKS, "--variant", "ppo.entropy=0.1", "--steps", 2048, "--jobs", 2]
    first, results = launch(*command), Path("runs/sweep/results.jsonl")
    wait_for(results.exists)
    first.kill()
    first.wait()
    done = results.read_text()
    wait_for(lambda: not any(is_locked(RunFolder(run)) for run in RUNS.iterdir()))
    report = json.loads(cli(*command, "--json").out)
    assert report["finished"] and results.read_text().startswith(done)
    assert len(results.read_text().splitlines()) == 2 * 4 * 2 + 1
    updates = [line["updates"] for line in metrics(RUNS / "base-seed0")]
    assert updates == list(range(1, len(updates) + 1))
    assert all(row["steps"] >= 2048 for row in report["variants"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--variant", "ppo.entrpy=1"], "The variant entrpy=1: "),
        (["--variant", "game.level=nowhere.json"], "nowhere.json"),
        (["--variant", "league.opponents.nobody=0.1"], "The variant nobody=0.1: league.opponents"),
        (["--variant", "ppo.gamma=0.97"], "the same settings as the base"),
        (["--variant", "seed=1"], "--seeds"),
        (["--variant", "faster"], "KEY=VALUE"),
        (["--variant", "base: ppo.epochs=3"], "Two variants"),
        (["--variant", "workers.count=2", "--jobs", 2], "each run has one core"),
        (["--variants", "missing.toml"], "missing.toml"),
        (["--against", "chaser"], "has no player chaser"),
        (["--seeds", "0,0"], "different seeds"),
        (["--minutes", 1], "either --steps or --minutes"),
        (["--points", 3], "must be even"),
        (["--plot", "sweep.doc"], "--plot takes"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_trained(cli, arguments, message):
    good = ["sweep", *TANKS, "--variant", "ppo.epochs=2", "--steps", 1000, "--out", "out"]
    assert message in cli(*good, *arguments, code=2).err
    assert not Path("out").exists()


def test_a_file_of_variants_is_laid_over_the_base_key_by_key():
    text = '[Wide]\ngame.observation = { team_size = 2, name = "default" }\ngame.starts."a.npz" = 1'
    Path("variants.toml").write_text(text.replace("\n", "\r\n"), "utf-16")
    assert read_variants(Path("variants.toml"), ["game.rewards.mine:shy=2; ppo.epochs=3"]) == {
        "base": [],
        "wide": [
            ("game.observation.name", "default"),
            ("game.observation.team_size", 2),
            ('game.starts."a.npz"', 1),
        ],
        "mine-shy=2_epochs=3": [("game.rewards.mine:shy", 2), ("ppo.epochs", 3)],
    }


def test_a_sweep_of_the_first_format_gives_its_report(cli):
    shutil.copytree(SAMPLE, "runs/sweep")
    texts = ["ppo.entropy=0.05", "frozen: ppo.actor_lr=0", "faster: ppo.iteration_steps=4096"]
    variants = [word for text in texts for word in ("--variant", text)]
    rows = by_variant(
        cli("sweep", "tanks", *variants, "--steps", "2e5", "--seeds", "0,1", "--json")
    )
    assert [len(row["history"]) for row in rows.values()] == [4, 4, 2, 2]
    assert rows["faster"]["verdict"] == "better than base"
    assert rows["faster"]["share"] == approx(0.65, abs=0.01)


BRIEF = ["--steps", 1024, "--points", 8, "--json"]


def test_an_edited_base_file_is_refused(cli, colours):
    command = [*colours, "--variant", "ppo.clip=0.1", *BRIEF]
    Path("runs/sweep").mkdir(parents=True)
    Path(f"runs/sweep/.sweep.json{UNFINISHED}").write_text("{")  # it was killed as it began
    cli(*command)
    Path("colours.toml").write_text(COLOURS + "# a remark")
    cli(*command)
    Path("colours.toml").write_text(COLOURS.replace("0.01", "0.02"))
    assert "other settings in its base file" in cli(*command, code=2).err


def test_stages_begin_as_in_train_and_a_variant_that_never_differed_is_named(cli, colours):
    stages = """
stages.measured = { when = "share/random/all >= 0", updates = 1, ppo.clip = 0.3 }
stages.mean = { when = "entropy > 0", updates = 3, ppo.clip = 0.1 }
stages.never = { when = "kl > 99", ppo.clip = 0.4 }
"""
    base = COLOURS.replace("league = {", "league = { points = 8, points_every_seconds = 0,")
    Path("colours.toml").write_text(base + stages)
    variants = ["a: stages.measured.ppo.clip=0.2", "b: stages.never.ppo.clip=0.2"]
    variants += ["c: ppo.actor_lr=[[1e6, 0.01], [2e6, 0]]"]
    given = [word for own in variants for word in ("--variant", own)]
    rows = by_variant(cli(*colours, *given, "--keep-losers", *BRIEF, "--steps", 2048))
    cli("train", "colours.toml", "--steps", 2048)
    swept, alone = (
        column(metrics(run), "stage") for run in (RUNS / "base-seed0", Path("runs/colours"))
    )
    assert swept == alone and swept[-1] == 2
    assert [rows[name]["verdict"] == "never differed" for name in "abc"] == [False, True, True]


def test_every_run_keeps_the_code_of_the_launch(cli, colours, monkeypatch):
    def edit_first(job, advance, train=Training.__call__):
        Path("colours.py").write_text(GAME.replace("actions == self.cue,", "self.cue - 99.0,"))
        return train(job, advance)

    monkeypatch.setattr(Training, "__call__", edit_first)
    cli(*colours, "--variant", "ppo.clip=0.1", *BRIEF)
    assert min(line["game/episode_reward"] for line in metrics(RUNS / "base-seed0")) >= 0


def test_a_plot_replaces_only_an_earlier_plot(cli, colours):
    Path("photo.png").write_bytes(b"mine")
    command = [*colours, "--variant", "ppo.clip=0.1", *BRIEF, "--plot"]
    assert "not an earlier plot" in cli(*command, "photo.png", code=2).err
    for name in ("a.png", "a.svg", "a.pdf"):
        cli(*command, name)
        require_room_for_picture(Path(name))
