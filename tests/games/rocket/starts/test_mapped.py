"""A large file of start states is unpacked once, and every process maps that copy."""

from pathlib import Path

import numpy as np
import pytest

from scrim.games.rocket.starts import files, mapped
from scrim.games.rocket.state import State

TEAMS = np.arange(2)


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(files, "SHARED_BYTES", 0)


def save(boost, name="states.npz"):
    (state := State.blank(50, TEAMS)).cars.boost = boost
    files.save_states(name, state)


def drawn(name="states.npz"):
    files.FileStart(name, TEAMS)(state := State.blank(4, TEAMS), np.random.default_rng(0))
    return set(state.cars.boost.ravel().tolist())


def test_the_states_are_mapped_from_one_copy_which_follows_the_file():
    save(12)
    first, second = (files.FileStart("states.npz", TEAMS)._states.data for _ in range(2))
    assert isinstance(first, np.memmap) and first.filename == second.filename
    assert drawn() == {12}
    save(np.full((50, 2), 34.5))
    assert drawn() == {34.5}


def test_the_cache_keeps_only_the_last_few_files():
    for number in range(mapped.KEPT_FILES + 2):
        save(number, name := f"{number}.npz")
        assert drawn(name) == {number}
    assert len(list(Path("cache/states").glob("*/"))) == mapped.KEPT_FILES


def test_states_are_read_where_there_is_no_cache():
    Path("cache").write_text("a file in its way")
    save(12)
    assert drawn() == {12}
