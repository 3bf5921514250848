"""The user's code in a launch: taking a snapshot, saying what changed, and keeping a copy."""

from collections.abc import Callable, Iterable, Mapping

from scrim.runs.request import Request
from scrim.storage.folders import RunFolder
from scrim.usercode.copies import copy_folder, save_copy
from scrim.usercode.finder import current_code
from scrim.usercode.snapshot import Snapshot, changed_places

MOST_FILES = 5  # of one package that are listed by name


def tell_code(run: RunFolder, before: Mapping[str, str], log: Callable[[str], None]) -> None:
    """`before` is the hashes that the last checkpoint records."""
    if paths := _paths(current_code()):
        log(f"Your code: {', '.join(paths)}")
    for place in changed_modules(before):
        copy = copy_folder(run, before) / place
        log(f"Changed {place}." + f" The version before is {copy}" * copy.is_file())


def _paths(code: Snapshot) -> list[str]:
    """A large package is named once, since a project may hold a copy of a whole library."""
    packages: dict[str, list[str]] = {}
    for place, source in code.sources.items():
        packages.setdefault(place.partition("/")[0], []).append(str(source.file))
    for package, files in packages.items():
        if len(files) > MOST_FILES:
            packages[package] = [f"{code.folder_of(package)} ({len(files)} files)"]
    return sorted(path for paths in packages.values() for path in paths)


def changed_modules(before: Mapping[str, str]) -> list[str]:
    return changed_places(before, current_code().hashes)


def keep_code(request: Request, data_files: Iterable[str]) -> None:
    """Copies the launch's modules into the run, and records where they came from."""
    run, code, home = request.folder, current_code(), request.config_dir
    save_copy(code, run)
    files = [*code.sources, *data_files, request.source_name or ""]
    run.remember(home, [name for name in files if (home / name).is_file()], request.source_name)
