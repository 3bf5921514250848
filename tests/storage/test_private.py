"""Nothing that people share holds a full path of the owner's machine."""

import json
import shutil
from pathlib import Path

import pytest

import scrim
from scrim.rocket import save_states
from scrim.storage import bundle
from scrim.storage.private import by_name, hidden, restored
from tests.games.rocket.staging import scene
from tests.running import UPDATE, contents, newest, train

PRIVATE = ("config.toml", "changes.jsonl", "beside.json", "paths.json")


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/home/ann/a b.npz", "./a b.npz"),
        ("C:\\Users\\ann\\runs\\old@best", "./old@best"),
        ("c:/Users/ann/runs/old/", "./old"),
        ("\\\\pc\\ann\\a.npz", "./a.npz"),
        ("../../ann/a.npz", "./a.npz"),
        ("nexto:/home/ann/n.pt", "nexto:./n.pt"),
    ],
)
def test_only_the_last_part_of_a_path_is_kept(path, name):
    assert hidden(hidden(path)) == hidden(path)
    assert by_name(hidden({path: [path]})) == {name: [name]}


def test_other_text_stays():
    texts = ["runs/old", "my:part", "share/ace/1v1 > 0.5", "https://example.test/a", "/", "~/a.npz"]
    assert hidden(texts) == texts


@pytest.fixture
def owned(tmp_path):
    (home := tmp_path / "ann_smith").mkdir()
    save_states(home / "spot.npz", scene())
    train(home / "old", 0)
    settings = {"game.starts": {str(home / "spot.npz"): 1}}
    return settings | {"league.opponents": {str(home / "old"): 0.5}}, {"start_from": home / "old"}


def test_a_run_shares_none_and_resumes_and_rolls_back_without_the_cache(cli, run, owned, capsys):
    settings, options = owned
    train(run, 1, settings, **options)
    leaks = [path.name for path, data in contents(run).items() if b"ann_smith" in data]
    assert set(leaks) <= set(PRIVATE)
    shutil.rmtree("cache")
    members = (run / "pool" / "members.jsonl").read_text()
    train(run, 2, settings, **options)
    assert "Changed" not in capsys.readouterr().out
    assert (run / "pool" / "members.jsonl").read_text() == members
    cli("rollback", run, "--to", UPDATE)
    assert "ann_smith" in (run / "config.toml").read_text("utf-8")


def test_a_stranger_puts_the_file_beside_them_and_an_old_run_exports_clean(
    cli, run, owned, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setattr(bundle, "hidden_in", lambda _, metadata: metadata)
        train(run, 0, {"game.starts": owned[0]["game.starts"]})
    assert b"ann_smith" in (run / "policy.safetensors").read_bytes()
    cli("export", run, "--to", "onnx", "--out", "bot.onnx")
    assert b"ann_smith" not in Path("bot.onnx").read_bytes()

    scrim.train(out=run, steps=1)
    shutil.copy(run / "policy.safetensors", "gift.safetensors")
    shutil.rmtree("cache")
    shutil.move("ann_smith/spot.npz", "spot.npz")
    scrim.train(out="theirs", steps=0, start_from="gift.safetensors")
    assert newest(Path("theirs")).metadata["config"]["game"]["starts"] == {"./spot.npz": 1}


def test_the_stored_format_of_paths_is_still_read(run):
    run.mkdir()
    sample = shutil.copy(Path(__file__).parents[1] / "formats" / "paths-1.json", run / "paths.json")
    ((alias, path),) = json.loads(sample.read_text())["paths"].items()
    assert restored([alias], run / "policy.safetensors") == [path]
