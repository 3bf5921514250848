import numpy as np
import pytest
from pytest import approx

from scrim.errors import UserError, printable
from scrim.metrics import MetricsAccumulator
from scrim.storage import formats
from scrim.storage.bundle import Bundle, Damaged
from scrim.storage.files import replacing


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "policy.safetensors"
    Bundle({"steps": 5}, {"weights": np.arange(6, dtype=np.float32)}).save(path, "policy")
    return path


def test_a_saved_bundle_reads_back_and_leaves_nothing_beside_it(saved):
    bundle = Bundle.load(saved, "policy")
    assert (bundle.metadata["steps"], bundle.arrays["weights"].tolist()) == (5, list(range(6)))
    assert list(saved.parent.iterdir()) == [saved]


def test_two_writes_at_once_each_have_their_own_part(saved):
    with replacing(saved) as first, replacing(saved) as second:
        first.write(b"first")
        second.write(b"the second")
    assert saved.read_bytes() == b"first"
    assert list(saved.parent.iterdir()) == [saved]


def test_any_changed_byte_or_cut_is_noticed(saved):
    data = saved.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            saved.write_bytes(damaged)
            with pytest.raises(Damaged, match=saved.name):
                Bundle.load(saved, "policy")


def test_a_newer_format_asks_for_an_upgrade(saved, monkeypatch):
    monkeypatch.setitem(formats.FORMATS, "policy", 0)
    with pytest.raises(UserError, match="Upgrade Scrim"):
        Bundle.load(saved, "policy")


def test_terminal_codes_are_spelled_out():
    assert printable("é\x1b[2J\rx") == "é\\x1b[2J\\rx"


def test_metrics_merge_exactly():
    a, b = MetricsAccumulator(), MetricsAccumulator()
    a.add("speed", 10, 1)
    b.add("speed", 20, 9)
    a.sample("goal", list(range(1, 40)))
    b.sample("goal", [100])
    a.merge(b)
    expected = {"speed": 3, "goal": 22, "goal_top5": 69.5, "goal_max": 100}
    assert a.summary() == approx(expected)
