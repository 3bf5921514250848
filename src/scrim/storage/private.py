"""Keeps the full paths of this machine, which hold the user's name, out of what people share.

Such a path is stored as an alias that has only its last part. The run folder and the user's cache
remember what each alias stands for.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from scrim.errors import ScrimError
from scrim.storage.downloads import cache_folder
from scrim.storage.files import write_atomically
from scrim.storage.folders import possible_runs
from scrim.storage.formats import FORMATS

# A player's name may come first, as in nexto:FILE.
FULL_PATH = re.compile(r"(\w\w+:)?(?:[A-Za-z]:|\.\.)?[/\\](?!/).*?([^/\\]+)[/\\]*")
LONGEST = 4096
ALIAS = re.compile(r"(\w\w+:)?\.\.\./[0-9a-f]{4}/([^/\\]+)")


def hidden(value: Any, found: dict[str, str] | None = None) -> Any:
    """JSON with an alias for each full path. `found` gains the paths, by their aliases."""

    def alias(text: str) -> str:
        if len(text) > LONGEST or not (path := FULL_PATH.fullmatch(text.strip())):
            return text
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        name = f"{path[1] or ''}.../{digest[:4]}/{path[2]}"
        if found is not None:
            found[name] = text
        return name

    return _each_text(value, alias)


def hidden_in(file: Path | None, value: Any) -> Any:
    """`hidden`, and remembered: on this machine, and in the run that `file` is in."""
    value = hidden(value, found := dict[str, str]())
    for record in _records(file) if found else ():
        if not found.items() <= (known := _read(record)).items():
            data = json.dumps({"format": FORMATS["paths"], "paths": known | found}).encode()
            try:
                write_atomically(record, data)
            except ScrimError:
                if record.parent != cache_folder():  # a run does not depend on the cache
                    raise
    return value


def restored(value: Any, file: Path | None = None) -> Any:
    """With the paths that this machine, or the run that `file` is in, has for the aliases."""
    if not _has_aliases(value):
        return value
    known = {name: path for record in _records(file) for name, path in _read(record).items()}
    return _each_text(value, lambda text: str(known.get(text, text)))


def by_name(value: Any) -> Any:
    """An alias that nothing here stands for is looked for by its name, as a relative path is."""
    if not _has_aliases(value):
        return value
    return _each_text(value, lambda text: ALIAS.sub(r"\1./\2", text) if ALIAS.match(text) else text)


def _has_aliases(value: Any) -> bool:
    return ".../" in json.dumps(value)


def _records(file: Path | None) -> list[Path]:
    runs = possible_runs(file) if file else []
    own = [run.paths for run in runs if run.paths.is_file() or run.lock.is_file()]
    return [cache_folder() / "paths.json", *own[:1]]


def _read(record: Path) -> dict[str, str]:
    try:
        return dict(json.loads(record.read_bytes())["paths"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {_each_text(key, change): _each_text(own, change) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(own, change) for own in value]
    return change(value) if isinstance(value, str) else value
