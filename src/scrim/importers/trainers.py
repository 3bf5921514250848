"""Reads the checkpoints of rlgym-ppo, rlgym-learn and rocket-learn. It opens no `.pkl`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scrim.errors import UserError
from scrim.storage.files import read_text

MAX_JSON_BYTES = 16 << 20
MAX_DEPTH = 3  # of folders between the one named and a checkpoint


@dataclass
class Foreign:
    """A checkpoint as its trainer wrote it. What it lacks is None, or empty."""

    trainer: str
    actor: Mapping[str, Any]
    critic: Mapping[str, Any] | None
    steps: int | None
    activation: str | None = "relu"
    # The optimisers' files, as loaded, by the network that they are for.
    optimisers: dict[str, Any] = field(default_factory=dict)
    returns: Mapping[str, Any] | None = None
    inputs: Mapping[str, Any] | None = None


def _tensors(path: Path) -> Any:
    if not path.is_file():
        return None
    # A step count is often a NumPy number.
    scalar = np.int64(0).__reduce__()[0]
    numbers: list[Any] = [np.dtype, *(type(np.dtype(kind)) for kind in (np.int64, np.int32, float))]
    numbers += [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    try:
        with torch.serialization.safe_globals(numbers):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # of many kinds, for a damaged file
        raise UserError(
            f"{path} is damaged, or holds more than tensors and numbers, which would be code. "
            f"({type(error).__name__})"
        ) from error


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path, MAX_JSON_BYTES))) if path.is_file() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is not a JSON table: {error}.") from error


def _rlgym_ppo(folder: Path) -> Foreign:
    saved, stems = _json(folder / "BOOK_KEEPING_VARS.json"), ("PPO_POLICY", "PPO_VALUE_NET")
    actor, critic = (_tensors(folder / f"{stem}.pt") for stem in stems)
    found = Foreign("rlgym-ppo", actor, critic, saved.get("cumulative_timesteps"))
    for name, stem in zip(("actor", "critic"), stems, strict=True):
        found.optimisers[name] = _tensors(folder / f"{stem}_OPTIMIZER.pt")
    found.returns, found.inputs = saved.get("reward_running_stats"), saved.get("obs_running_stats")
    return found


def _rlgym_learn(folder: Path) -> Foreign:
    own = folder / "ppo_learner"
    steps = _json(folder / "ppo_agent.json").get("cumulative_timesteps")
    if both := _tensors(own / "actor_critic.pt"):
        actor, critic = (
            {key: value for key, value in both.items() if key.startswith(f"{name}.")}
            for name in ("actor", "critic")
        )
        found = Foreign("rlgym-learn", actor, critic, steps)
        found.optimisers = dict.fromkeys(("actor", "critic"), _tensors(own / "optimizers.pt"))
    else:
        found = Foreign(
            "rlgym-learn", _tensors(own / "actor.pt"), _tensors(own / "critic.pt"), steps
        )
        found.optimisers = {n: _tensors(own / f"{n}_optimizer.pt") for n in ("actor", "critic")}
    statistics = _json(folder / "experience_buffer" / "trajectory_processor.json")
    found.returns = statistics.get("return_running_stats")
    return found


def _rocket_learn(folder: Path) -> Foreign:
    whole = _tensors(folder / "checkpoint.pt")
    networks = whole["actor_state_dict"], whole.get("critic_state_dict")
    found = Foreign("rocket-learn", *networks, whole.get("total_steps"), activation=None)
    found.optimisers = dict.fromkeys(("actor", "critic"), whole.get("optimizer_state_dict"))
    return found


READERS: dict[str, Callable[[Path], Foreign]] = {
    "PPO_POLICY.pt": _rlgym_ppo,
    "ppo_learner/actor.pt": _rlgym_learn,
    "ppo_learner/actor_critic.pt": _rlgym_learn,
    "checkpoint.pt": _rocket_learn,
}


def read_newest(path: Path) -> tuple[Path, Foreign]:
    """The checkpoint in a folder, or the newest in the folders below it."""
    if not path.exists():
        raise UserError(f"There is no folder {path}.")
    path = path.parent if path.is_file() else path
    path = path.resolve().parent if path.resolve().name == "ppo_learner" else path
    if not (found := list(_checkpoints(path, MAX_DEPTH))):
        raise UserError(f"{path} holds no checkpoint. Scrim looks for {', '.join(READERS)}.")
    if len({reader for _, reader in found}) > 1:
        raise UserError(f"{path} holds checkpoints of different trainers. Name one of them.")
    # Trainers number their folders by step, epoch or time. Copying resets the files' own times.
    folder, reader = max(found, key=lambda one: [int(n) for n in re.findall(r"\d+", str(one[0]))])
    try:
        return folder, reader(folder)
    except (LookupError, AttributeError, TypeError) as error:
        raise UserError(f"{folder} is not laid out as its trainer does it: {error!r}.") from error


def _checkpoints(folder: Path, depth: int) -> Iterator[tuple[Path, Callable[[Path], Foreign]]]:
    if reader := next((r for marker, r in READERS.items() if (folder / marker).is_file()), None):
        yield folder, reader
    elif depth:
        for below in sorted(filter(Path.is_dir, folder.iterdir())):
            yield from _checkpoints(below, depth - 1)
