"""The user's own Python, named as `module:name`."""

import importlib
import importlib.util
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from scrim.errors import ScrimError, UserError, suggestion
from scrim.extras import missing
from scrim.usercode.finder import PINNED, code_of, current_code, pin
from scrim.usercode.rlgym1 import fault_in_release, supply_rlgym1
from scrim.usercode.snapshot import (
    Snapshot,
    digest,
    imports_in,
    is_library,
    is_library_file,
    module_of,
    source_hash,
)
from scrim.usercode.stand_ins import stand_in_where_missing

# One letter before the colon is a Windows drive. A tag after the module pins it to a snapshot.
REFERENCE = re.compile(r"([^\W\d][\w.]+)(?:@([0-9a-f]{8}))?:([^\W\d]\w*)")
TRUSTED = ("rlgym", "rlgym_tools", "rlgym_sim", "pettingzoo", "mpe2")
TRUST_VARIABLE = "SCRIM_TRUST"

_loaded: set[str] = set()
_homes: list[Path] = []  # of the functions and classes that were given in place of their names


def is_reference(text: str) -> bool:
    return bool(REFERENCE.fullmatch(text))


def pinned(reference: str, snapshot: Snapshot) -> str:
    """The reference that means this snapshot's module, whatever the launch's own code is."""
    needed = snapshot.needed_by([reference]).sources
    if not needed or needed == current_code().needed_by([reference]).sources:
        return reference
    return unpinned(reference).replace(":", f"@{pin(snapshot)}:")


def unpinned(reference: str) -> str:
    """As the user wrote it."""
    found = REFERENCE.fullmatch(reference)
    return f"{found[1]}:{found[3]}" if found else reference


def renamed(value: Any, names: dict[str, str]) -> Any:
    """A table of settings with some references, as keys or as values, exchanged for others."""
    if isinstance(value, dict):
        return {names.get(key, key): renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value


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
        _homes.append(script.parent.resolve())
        module = script.stem  # and not __main__, which is another file for the next command
    return f"{module}:{name}"


def take_homes() -> list[Path]:
    """The folders of the parts that `reference_to` has named since the last call."""
    homes, _homes[:] = list(_homes), []
    return homes


def look_in(folder: Path) -> None:
    """Lets modules be found in a folder, by this process and by the workers that it starts."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.append(entry)
        importlib.invalidate_caches()


def load(reference: str) -> Any:
    place, _, name = reference.partition(":")
    module_name, tag = module_of(reference), place.partition("@")[2]
    look_in(Path.cwd())
    supply_rlgym1()
    stand_in_where_missing()
    with user_code_errors(unpinned(reference)):
        try:
            module = importlib.import_module(f"{PINNED}{tag}." * bool(tag) + module_name)
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] == "rlgym" and not _has_rlgym():
                raise missing("RLGym", "rlgym") from None
            if not f"{module_name}.".startswith(f"{error.name}."):
                raise  # one that the user's module imports
            _require_not_hidden(reference)
            raise UserError(
                f"{reference}: there is no {module_name}.py in the current folder or beside the "
                "settings file, and no installed module of that name."
            ) from None
    if not hasattr(module, name):
        _require_not_hidden(reference)
        names = [other for other in vars(module) if not other.startswith("_")]
        raise UserError(f"{reference}: {module_name} has no {name}. {suggestion(name, names)}")
    _loaded.add(reference)
    return getattr(module, name)


def _has_rlgym() -> bool:
    return PathFinder.find_spec("rlgym") is not None and sys.modules.get("rlgym", 1) is not None


def _require_not_hidden(reference: str) -> None:
    """Refuses the user's file that has the name of an installed module, which Python prefers."""
    package = module_of(reference).partition(".")[0]
    for folder in [*current_code().folders, Path.cwd()] if is_library(package) else ():
        for file in (folder / f"{package}.py", folder / package / "__init__.py"):
            if file.is_file():
                raise UserError(
                    f"{reference}: Python already has a module named {package}, which hides your "
                    f"{file}. Give yours another name, such as my_{package}."
                )


def require_not_installed(reference: str) -> None:
    """A file may be a stranger's. It may name this user's own modules, but not `os:system`."""
    if unpinned(reference) in _loaded:  # the user's settings have named it
        return
    look_in(Path.cwd())
    if _is_distrusted(package := module_of(reference).partition(".")[0]):
        _require_not_hidden(reference)
        _distrust(reference, package)
    found = load(reference)  # which the module may itself have imported from a library
    found = found.func if isinstance(found, partial) else found
    package = str(getattr(found, "__module__", None) or type(found).__module__).partition(".")[0]
    if _is_distrusted(package):
        _loaded.remove(reference)
        _distrust(reference, package)


def trusted_names() -> list[str]:
    return re.findall(r"\w+", os.environ.get(TRUST_VARIABLE, ""))


def _is_distrusted(package: str) -> bool:
    if package in (*TRUSTED, "__main__", *trusted_names()):
        return False
    spec = importlib.util.find_spec(package)
    places = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
    return package in sys.stdlib_module_names or any(map(is_library_file, places))


def _distrust(reference: str, package: str) -> None:
    raise UserError(
        f"The file names {reference}, from the installed package {package}. A file can be made to "
        f"run any code that way. If you trust this one, set {TRUST_VARIABLE}={package}."
    )


def packages_imported_by(reference: str) -> set[str]:
    """Its own, and those that its module imports, directly or through the user's other modules."""
    code = code_of(reference.partition(":")[0].partition("@")[2]).needed_by([reference])
    sources = code.sources or Snapshot.capture([reference], []).sources
    modules = [name for at, source in sources.items() for name, _ in imports_in(at, source.text)]
    return {module.partition(".")[0] for module in (module_of(reference), *modules)}


def fingerprint(reference: str) -> str:
    """A hash of the module's source and of the user's modules that it imports."""
    load(reference)
    code = current_code().needed_by([reference])
    if hashes := (code if code.sources else Snapshot.capture([reference], [])).hashes:
        return digest(hashes)
    file = sys.modules[module_of(reference)].__file__
    return source_hash(Path(file).read_bytes() if file else b"")


@contextmanager
def user_code_errors(reference: str) -> Iterator[None]:
    """Turns an exception in the user's code into one message, with the user's line."""
    try:
        yield
    except ScrimError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not is_library_file(frame.filename)]
        where = "".join(f"\n  {at.filename}, line {at.lineno}: {at.line}" for at in theirs[-1:])
        problem = fault_in_release(error) or f"{type(error).__name__}: {error}"
        raise UserError(f"{reference} failed: {problem}{where}") from error
