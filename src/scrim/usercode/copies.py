"""A run's copies of the user's modules, and the choice of code for a policy that is loaded.

A copy may have come with a stranger's policy. So it runs only if this user's Scrim made it, which
a mark in the user's cache shows, or if the user names it in SCRIM_TRUST.
"""

import contextlib
import logging
import sys
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from scrim.errors import ScrimError, UserError
from scrim.storage.downloads import cache_folder
from scrim.storage.files import write_atomically
from scrim.storage.folders import RunFolder, possible_runs
from scrim.usercode.finder import current_code
from scrim.usercode.imports import TRUST_VARIABLE, trusted_names
from scrim.usercode.snapshot import (
    Snapshot,
    Source,
    digest,
    module_of,
    own_import_path,
    places_of,
    source_hash,
)

VERSION_LENGTH = 12


def copy_folder(run: RunFolder, hashes: Mapping[str, str]) -> Path:
    return run.code / digest(hashes)[:VERSION_LENGTH]


def save_copy(snapshot: Snapshot, run: RunFolder) -> None:
    if not snapshot.sources:
        return
    folder = copy_folder(run, snapshot.hashes)
    for place, source in snapshot.sources.items():
        if _text(folder / place, source.sha256) is None:
            write_atomically(folder / place, source.text)
    with contextlib.suppress(ScrimError):  # with no cache, the user is asked when it matters
        write_atomically(_mark(snapshot.hashes), b"", durable=False)


def load_copy(run: RunFolder, hashes: Mapping[str, str]) -> Snapshot | None:
    """None unless it is there, unchanged and trusted."""
    folder, sources = copy_folder(run, hashes), {}
    if not _is_trusted(run, hashes):
        return None
    # A module looks for its data beside its original, and the copy has none.
    homes = [*filter(None, [run.project_dir]), Path.cwd(), *own_import_path(), folder]
    for place, sha256 in hashes.items():
        if (text := _text(folder / place, sha256)) is None:
            return None
        file = next(home / place for home in homes if (home / place).is_file())
        sources[place] = Source(file, text, folder / place)
    return Snapshot(sources)


def run_of(file: Path) -> RunFolder | None:
    """The run or population that a policy file, a checkpoint or a pool member is in."""
    runs = possible_runs(file)
    return next((run for run in runs if run.beside.is_file() or run.code.is_dir()), None)


def code_for(
    file: Path, hashes: Mapping[str, str], playing: Collection[str], every: Collection[str]
) -> Snapshot:
    """The code that a policy was trained with, or else the user's modules of the same names.

    `hashes` is what the file records, and `playing` the references that it cannot do without.
    """
    run = run_of(file)
    if run and hashes and (copy := load_copy(run, hashes)):
        return copy
    choices = _modules_at_hand(run, playing, every)
    needed = {p for module in map(module_of, playing) for p in places_of(module) if p in hashes}
    for choice in choices:
        found = choice.needed_by(playing).hashes
        if not hashes or (needed <= found.keys() and found.items() <= hashes.items()):
            return choice
    if run and (folder := copy_folder(run, hashes)).is_dir():
        if _is_trusted(run, hashes):
            raise UserError(f"{file} needs the code in {folder}, which was changed. Restore it.")
        raise UserError(
            f"{file} needs the Python code in {folder}, which was not made on this computer. It "
            f"could do anything, so read it first. To run it, set {TRUST_VARIABLE}={folder.name}."
        )
    for place, source in choices[0].needed_by(playing).sources.items():
        if hashes.get(place) != source.sha256:
            _warn_of_other_text(source.file)
    return choices[0]


def _modules_at_hand(
    run: RunFolder | None, playing: Collection[str], every: Collection[str]
) -> list[Snapshot]:
    """The likeliest first."""
    launch, home = current_code(), run.config_dir if run else None
    # A run's own folder of modules is on the path only if the user has named that run.
    homes = [home] if home and str(home) in sys.path and home not in launch.folders else []
    searches = [*homes, *launch.folders, Path.cwd()], [Path.cwd()]
    on_disk = [Snapshot.capture(every, folders) for folders in searches]
    lacking = [m for m in map(module_of, playing) if m in on_disk[0] and m not in launch]
    return on_disk if homes or lacking or not launch.sources else [launch, *on_disk]


def _is_trusted(run: RunFolder, hashes: Mapping[str, str]) -> bool:
    return _mark(hashes).exists() or copy_folder(run, hashes).name in trusted_names()


@cache
def _warn_of_other_text(file: Path) -> None:
    logging.getLogger("scrim").warning(
        "A policy was trained with another version of %s, and may play badly with this one. Inside "
        "its run's folder, it would use the run's copy.",
        file,
    )


def _mark(hashes: Mapping[str, str]) -> Path:
    return cache_folder() / "own-code" / digest(hashes)


def _text(path: Path, sha256: str) -> bytes | None:
    with contextlib.suppress(OSError):
        if source_hash(text := path.read_bytes()) == sha256:
            return text
    return None
