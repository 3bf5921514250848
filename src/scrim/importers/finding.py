"""Finds the policy's file in what a user points at."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from scrim.errors import UserError
from scrim.importers.trainers import POLICY_FILES, read_checkpoint

MAX_DEPTH = 4  # of folders between the one named and a checkpoint's
SUFFIXES = (".pt", ".pth", ".lt", ".jit", ".ckpt", ".zip")
SB3_CHECKPOINT = re.compile(r"(.+)_(\d+)_steps\.zip")
OLD_VERSIONS = "policy_versions"  # GigaLearn's pool, which has no critics
MOST_LISTED = 12


def policy_file(path: Path) -> Path:
    """A file stands for itself, and a folder for the newest checkpoint in it or below it."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise UserError(f"There is no file or folder {path}.")
    if not (found := list(_usual_files(path, MAX_DEPTH))):
        return _only_policy(path)
    # Trainers number their folders by step, epoch or time. Copying resets the files' own times.
    found.sort(key=lambda file: [int(n) for n in re.findall(r"\d+", str(file))])
    newest = {file.name.lower(): file for file in found}
    if len(newest) > 1:
        names = ", ".join(map(str, newest.values()))
        raise UserError(f"{path} holds checkpoints of different trainers. Name one: {names}.")
    return found[-1]


def _usual_files(folder: Path, depth: int) -> Iterator[Path]:
    entries = sorted(folder.iterdir())
    if files := [entry for entry in entries if entry.name.lower() in POLICY_FILES]:
        yield from files
    elif depth:
        for below in filter(Path.is_dir, entries):
            if below.name != OLD_VERSIONS and not below.name.startswith("."):
                # rlgym-learn's networks lie one folder further down than its checkpoint.
                yield from _usual_files(below, depth - 1 + (below / "ppo_learner").is_dir())


def _only_policy(folder: Path) -> Path:
    """Among files of any name."""
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in SUFFIXES]
    numbered = [name for file in files if (name := SB3_CHECKPOINT.fullmatch(file.name))]
    if len({name[1] for name in numbered}) == 1 and len(numbered) == len(files):
        return folder / max(numbered, key=lambda name: int(name[2]))[0]
    policies = []
    for file in files:
        with contextlib.suppress(UserError):
            read_checkpoint(file)
            policies.append(file)
    if len(choices := policies or files) == 1:
        return choices[0]  # if it is no policy, reading it will say why
    if not choices:
        raise UserError(
            f"{folder} holds no checkpoint: no {', '.join(SUFFIXES)} file, and no trainer's folder "
            f"up to {MAX_DEPTH} levels below it. Name the policy's own file."
        )
    names = ", ".join(file.name for file in choices[:MOST_LISTED])
    raise UserError(f"Name the policy's own file in {folder}. It holds {names}.")
