"""The user's own Python, named as `module:name`."""

import hashlib
import importlib
import importlib.util
import os
import re
import sys
import sysconfig
import traceback
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scrim.errors import ScrimError, UserError, suggestion

REFERENCE = re.compile(r"([^\W\d][\w.]+):([^\W\d]\w*)")  # one letter before it is a Windows drive
LIBRARY_FOLDERS = ("stdlib", "platstdlib", "purelib", "platlib")
NOT_THE_USERS = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, LIBRARY_FOLDERS), "<")
TRUSTED = ("rlgym", "rlgym_tools", "pettingzoo")
TRUST_VARIABLE = "SCRIM_TRUST"

_loaded: set[str] = set()


def is_reference(text: str) -> bool:
    return bool(REFERENCE.fullmatch(text))


def reference_to(part: Any) -> str:
    """The `module:name` by which a worker process can find a function or a class."""
    module, name = getattr(part, "__module__", ""), getattr(part, "__qualname__", "")
    if getattr(sys.modules.get(module), name, None) is not part:
        raise UserError(
            f"Workers find a part by its name, and {part!r:.80} has none. Define it with def or "
            'class at the top of a file, or name a variable that holds it as "module:name".'
        )
    script = Path(getattr(sys.modules[module], "__file__", ""))
    if script.stem.isidentifier() and script.stem != "__init__" and "." not in module:
        look_in(script.parent)
        module = script.stem  # and not __main__, which is another file for the next command
    return f"{module}:{name}"


def look_in(folder: Path) -> None:
    """Lets modules be found in a folder, by this process and by the workers that it starts."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.append(entry)
        importlib.invalidate_caches()


def load(reference: str) -> Any:
    module_name, _, name = reference.partition(":")
    module_name = module_name.removesuffix(".py")
    look_in(Path.cwd())
    with user_code_errors(reference):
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
    _loaded.add(reference)
    return getattr(module, name)


def load_script(reference: str) -> Any:
    """The user's function, or a new instance of a class that is called like one."""
    found = load(reference)
    with user_code_errors(reference):
        script = found() if isinstance(found, type) else found
    if not callable(script):
        raise UserError(f"{reference} must be a function, or a class with __call__.")
    return script


def require_not_installed(reference: str) -> None:
    """A file may be a stranger's. It may name this user's own modules, but not `os:system`."""
    if reference in _loaded:  # the user's settings have named it
        return
    look_in(Path.cwd())
    if _is_library(package := reference.partition(":")[0].partition(".")[0]):
        _distrust(reference, package)
    found = load(reference)  # which the module may itself have imported from a library
    package = str(getattr(found, "__module__", None) or type(found).__module__).partition(".")[0]
    if _is_library(package):
        _loaded.remove(reference)
        _distrust(reference, package)


def _is_library(package: str) -> bool:
    if package in (*TRUSTED, "__main__", *re.findall(r"\w+", os.environ.get(TRUST_VARIABLE, ""))):
        return False
    spec = importlib.util.find_spec(package)
    places = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
    return package in sys.stdlib_module_names or any(map(_is_library_file, places))


def _is_library_file(path: str) -> bool:
    return path.startswith(NOT_THE_USERS) or "site-packages" in path


def _distrust(reference: str, package: str) -> None:
    raise UserError(
        f"The file names {reference}, from the installed package {package}. A file can be made to "
        f"run any code that way. If you trust this one, set {TRUST_VARIABLE}={package}."
    )


def fingerprint(reference: str) -> str:
    """A hash of the module's source, whatever its line ends."""
    load(reference)
    module = sys.modules[reference.partition(":")[0].removesuffix(".py")]
    source = Path(module.__file__).read_bytes() if module.__file__ else b""
    return hashlib.sha256(b"\n".join(source.removeprefix(BOM_UTF8).splitlines())).hexdigest()


@contextmanager
def user_code_errors(reference: str) -> Iterator[None]:
    """Turns an exception in the user's code into one message, with the user's line."""
    try:
        yield
    except ScrimError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not _is_library_file(frame.filename)]
        where = "".join(f"\n  {at.filename}, line {at.lineno}: {at.line}" for at in theirs[-1:])
        raise UserError(f"{reference} failed: {type(error).__name__}: {error}{where}") from error
