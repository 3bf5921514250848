"""Starts from a file: Scrim's own states, or the frames that `rlgym-tools` makes from replays."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.errors import UserError, suggestion
from scrim.games.rocket.modes import teams_of
from scrim.games.rocket.starts import replays
from scrim.games.rocket.starts.mapped import mapped
from scrim.games.rocket.state import Ball, Cars, State
from scrim.storage.files import write_atomically
from scrim.storage.formats import FORMATS, require_known_format
from scrim.usercode.data import find_file

SUFFIXES = (".npz", ".npy")
MAX_BYTES = 8 << 30
SHARED_BYTES = 4 << 20  # over this, the processes of a machine share one copy
UNSTORED = (*Cars.EVENTS, "wheel_bits", "learner", "drill")
RULES = ["gravity", "boost_consumption", "dodge_deadzone", "cars.hitbox"]  # stored where set
FIELDS = [
    *(f"ball.{name}" for name in Ball.fields()),
    *(f"cars.{name}" for name in Cars.fields() if name not in (*UNSTORED, "hitbox")),
    "pads",
    *RULES,
]


def is_file(start: str) -> bool:
    return start.lower().endswith(SUFFIXES)


def save_states(path: str | Path, state: State, *others: State) -> None:
    """Writes matches to an `.npz` that `game.starts` can name: one `State` for each mode."""
    modes = {_mode(own.teams): own for own in (state, *others)}
    if len(modes) <= len(others):
        raise UserError("save_states takes one State for each mode, and two have the same teams.")
    arrays = {f"{m}/{name}": a for m, own in modes.items() for name, a in _stored(own).items()}
    # Packed first: where the disk is full, NumPy leaves its archive open, to fail again at exit.
    np.savez_compressed(packed := io.BytesIO(), format=FORMATS["states"], **arrays)
    write_atomically(Path(path), packed.getvalue())


def _stored(state: State) -> dict[str, Any]:
    blank = State.blank(1, state.teams)
    arrays: dict[str, Any] = {
        name: _field(state, name)
        for name in FIELDS
        if name not in RULES or (_field(state, name) != _field(blank, name)).any()
    }
    return arrays | {"teams": state.teams}


def read_states(path: Path) -> State:
    """What `save_states` wrote of one mode."""
    ((mode, rows),) = _open(path).items()
    return State(rows, teams_of(mode))


class FileStart:
    def __init__(self, name: str, teams: Ints, or_one_car: bool = False) -> None:
        """`or_one_car` lets states of 1v0 stand in, which place the first car alone."""
        path, self._weights = find_file(name), None
        try:
            arrays = _open(path)
            if or_one_car and _mode(teams) not in arrays and _mode(teams[:1]) in arrays:
                teams = teams[:1]
            if "replay_frames" in arrays:
                self._frames = arrays["replay_frames"]
                self._rows = replays.rows_with(self._frames, teams)
                self._states = None
                if "probabilities" in arrays:
                    self._weights = arrays["probabilities"][self._rows].astype(float)
                    self._weights /= self._weights.sum()
            elif _mode(teams) in arrays:
                self._states = State(arrays[_mode(teams)], teams)
                self._rows = np.arange(len(self._states))
            else:
                self._rows = np.arange(0)
        except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{path} cannot be read as start states: {error}") from error
        if not len(self._rows):
            raise UserError(f"{path} has no states of {_mode(teams)}.")

    def __call__(self, state: State, rng: np.random.Generator, repeats: bool = True) -> None:
        if repeats or self._weights is not None:
            drawn = rng.choice(self._rows, len(state), p=self._weights)
        else:
            drawn = np.resize(rng.permutation(self._rows), len(state))
        if self._states is None:
            replays.read_frames(self._frames[drawn], state)
        else:
            state.data[:, : self._states.data.shape[1]] = self._states.data[drawn]


def _mode(teams: Ints) -> str:
    return "v".join(map(str, np.bincount(teams, minlength=2)))


def _open(path: Path) -> Mapping[str, Array]:
    """The rows of each mode, or the arrays of `rlgym-tools`."""
    if not zipfile.is_zipfile(path):
        return {"replay_frames": np.load(path, mmap_mode="r", allow_pickle=False)}
    with zipfile.ZipFile(path) as archive:
        if (size := sum(entry.file_size for entry in archive.infolist())) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GB. Save it as .npy")
    if size <= SHARED_BYTES:
        return _unpacked(path)
    layout = f"{FORMATS['states']} {FIELDS} {State.blank(1, np.arange(2)).data.size}"
    return mapped(path, layout, lambda: _unpacked(path))


def _unpacked(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as archive:
        if "replay_frames" in archive:
            return {
                key: archive[key] for key in ("replay_frames", "probabilities") if key in archive
            }
        require_known_format(path, "states", int(archive.get("format", 1)))
        groups = defaultdict[str, dict[str, Array]](dict)
        for key in archive.keys() - {"format"}:
            mode, _, name = key.rpartition("/")  # format 1 holds one mode, and does not name it
            groups[mode][name] = archive[key]
    states = [_read_states(arrays) for arrays in groups.values() or [{}]]
    return {_mode(state.teams): state.data for state in states}


def _read_states(arrays: Mapping[str, Array]) -> State:
    if not {"teams", "cars.position"} <= arrays.keys():
        raise ValueError("it needs teams and cars.position, or replay_frames")
    state = State.blank(len(arrays["cars.position"]), arrays["teams"].astype(np.int64))
    if not np.array_equal(state.teams, teams_of(_mode(state.teams))):
        raise ValueError("teams must list blue's cars first")
    for name in arrays.keys() - {"teams"}:
        if name not in FIELDS:
            raise ValueError(f"there is no field {name}. {suggestion(name, FIELDS)}")
        _field(state, name)[:] = arrays[name]
    if not np.isfinite(state.data).all():
        raise ValueError("it holds NaN or infinity")
    if problem := state.why_unplayable():
        raise ValueError(problem)
    return state


def _field(state: State, name: str) -> Floats:
    owner, _, field = name.rpartition(".")
    values: Floats = getattr(getattr(state, owner) if owner else state, field)
    return values
