"""Files that settings name, such as start states and levels."""

import sys
from collections.abc import Mapping
from pathlib import Path

from scrim.errors import UserError
from scrim.storage.private import hidden
from scrim.usercode.finder import current_code

_copies: Mapping[str, Path] | None = None


def use_copies(copies: Mapping[str, Path] | None) -> None:
    """On a volunteer's machine a name stands for what came by hash, and never for a file there."""
    global _copies
    _copies = copies


def find_file(name: str) -> Path:
    """A relative name is looked for where the user's modules are: beside the settings, or here."""
    if _copies is not None:
        if (name := hidden(name)) not in _copies:
            raise UserError(f"The learner's settings name {name}, and it has not sent that file.")
        return _copies[name]
    for folder in [*current_code().folders, *map(Path, reversed(sys.path)), Path()]:
        if (path := folder / Path(name).expanduser()).is_file():
            return path
    raise UserError(f"There is no file {name} beside the settings file, or in the current folder.")
