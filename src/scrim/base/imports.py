"""The user's own Python, named as `module:name`."""

import hashlib
import importlib
import re
import sys
import traceback
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scrim.base.errors import ScrimError, UserError, suggestion

REFERENCE = re.compile(r"([^\W\d][\w.]+):([^\W\d]\w*)")  # one letter before it is a Windows drive
NOT_THE_USERS = (str(Path(__file__).parents[1]), sys.base_prefix, sys.prefix, "<")


def look_in(folder: Path) -> None:
    """Lets modules be found in a folder, by this process and by the workers that it starts."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.append(entry)
        importlib.invalidate_caches()


def load(reference: str) -> object:
    module_name, _, name = reference.partition(":")
    module_name = module_name.removesuffix(".py")
    look_in(Path.cwd())
    with blamed_on(reference):
        try:
            module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            if not f"{module_name}.".startswith(f"{error.name}."):
                raise  # one that the user's module imports
            raise UserError(
                f"{reference}: there is no {module_name}.py in the current folder or beside the "
                "settings file, and no installed module of that name."
            ) from None
    if not hasattr(module, name):
        names = [other for other in vars(module) if not other.startswith("_")]
        raise UserError(f"{reference}: {module_name} has no {name}. {suggestion(name, names)}")
    return getattr(module, name)


def fingerprint(reference: str) -> str:
    """A hash of the module's source, whatever its line ends."""
    load(reference)
    module = sys.modules[reference.partition(":")[0].removesuffix(".py")]
    source = Path(module.__file__).read_bytes() if module.__file__ else b""
    return hashlib.sha256(b"\n".join(source.removeprefix(BOM_UTF8).splitlines())).hexdigest()


@contextmanager
def blamed_on(reference: str) -> Iterator[None]:
    """Turns an exception in the user's code into one message, with the user's line."""
    try:
        yield
    except ScrimError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(NOT_THE_USERS)]
        where = "".join(f"\n  {at.filename}, line {at.lineno}: {at.line}" for at in theirs[-1:])
        raise UserError(f"{reference} failed: {type(error).__name__}: {error}{where}") from error
