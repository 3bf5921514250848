"""The user's code in a launch: taking a snapshot, saying what changed, and keeping a copy."""

from collections.abc import Callable, Iterable, Mapping

from scrim.storage.folders import RunFolder
from scrim.training.request import Request
from scrim.usercode.copies import copy_folder, save_copy
from scrim.usercode.finder import current_code
from scrim.usercode.snapshot import changed_places


def tell_code(run: RunFolder, before: Mapping[str, str], log: Callable[[str], None]) -> None:
    """`before` is the hashes that the last checkpoint records."""
    sources = current_code().sources
    if sources:
        log(f"Your code: {', '.join(sorted(str(source.file) for source in sources.values()))}")
    for place in changed_modules(before):
        copy = copy_folder(run, before) / place
        log(f"Changed {place}." + f" The version before is {copy}" * copy.is_file())


def changed_modules(before: Mapping[str, str]) -> list[str]:
    return changed_places(before, current_code().hashes)


def keep_code(request: Request, data_files: Iterable[str]) -> None:
    """Copies the launch's modules into the run, and records where they came from."""
    run, code, home = request.folder, current_code(), request.config_dir
    save_copy(code, run)
    files = [*code.sources, *data_files, request.source_name or ""]
    run.remember(home, [name for name in files if (home / name).is_file()], request.source_name)
