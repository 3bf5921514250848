"""The user's modules as they were at one moment, with every module of theirs that those import."""

import ast
import hashlib
import importlib
import importlib.util
import json
import re
import sys
import sysconfig
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath

from scrim.errors import UserError

LIBRARY_FOLDERS = ("stdlib", "platstdlib", "purelib", "platlib")
NOT_THE_USERS = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, LIBRARY_FOLDERS), "<")
NEVER_RUN = r"^(\w+\.)?TYPE_CHECKING$|^__name__ == '__main__'$"


@dataclass(frozen=True)
class Source:
    file: Path  # its `__file__`, beside which it may look for data
    text: bytes
    copy: Path | None = field(default=None, compare=False)  # where a run keeps this text

    @property
    def sha256(self) -> str:
        return source_hash(self.text)


@dataclass(frozen=True)
class Snapshot:
    sources: Mapping[str, Source] = field(default_factory=dict)  # by place, such as "bot/obs.py"
    folders: tuple[Path, ...] = ()  # where they were looked for, in order

    @classmethod
    def capture(cls, references: Iterable[str], folders: Sequence[Path]) -> "Snapshot":
        """Reads the modules of each `module:name`, and runs none. Installed ones are left out."""
        importlib.invalidate_caches()
        roots = [str(root.resolve()) for root in [*folders, *map(Path, sys.path)]]
        roots = [root for root in dict.fromkeys(roots) if not is_library_file(root)]
        return cls(_closure(references, lambda module: _read(module, roots)), tuple(folders))

    def needed_by(self, references: Iterable[str]) -> "Snapshot":
        return Snapshot(_closure(references, self.find), self.folders)

    def find(self, module: str) -> tuple[str, Source] | None:
        return next(((p, self.sources[p]) for p in places_of(module) if p in self.sources), None)

    def folder_of(self, package: str) -> Path | None:
        """Where a package was, if any of these modules is in it."""
        for place, source in self.sources.items():
            if place.startswith(f"{package.replace('.', '/')}/"):
                return source.file.parents[place.count("/") - package.count(".") - 1]
        return None

    def __contains__(self, module: str) -> bool:
        return bool(self.find(module) or self.folder_of(module))

    @property
    def hashes(self) -> dict[str, str]:
        """What a policy file records of its code."""
        return {place: source.sha256 for place, source in sorted(self.sources.items())}


def source_hash(text: bytes) -> str:
    """The same whatever the line ends."""
    return hashlib.sha256(b"\n".join(text.removeprefix(BOM_UTF8).splitlines())).hexdigest()


def digest(hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def changed_places(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Of the modules that both have a hash for."""
    return [place for place, sha256 in after.items() if before.get(place, sha256) != sha256]


def places_of(module: str) -> tuple[str, str]:
    """Where it may be, in the order that Python looks."""
    stem = module.replace(".", "/")
    return f"{stem}/__init__.py", f"{stem}.py"


def module_of(reference: str) -> str:
    return reference.partition(":")[0].partition("@")[0].removesuffix(".py")


def is_library_file(path: str) -> bool:
    return path.startswith(NOT_THE_USERS) or "site-packages" in path


def own_import_path() -> list[Path]:
    """The folders on Python's path that are not libraries', such as those of PYTHONPATH."""
    return [Path(root).resolve() for root in sys.path if not is_library_file(root)]


def is_library(package: str) -> bool:
    """Whether Python would find something installed under this name, before the user's file."""
    if package in sys.stdlib_module_names or package == "scrim":
        return True
    spec = PathFinder.find_spec(package)
    return bool(spec and spec.origin and is_library_file(spec.origin))


@lru_cache(maxsize=1024)
def imports_in(place: str, text: bytes) -> tuple[tuple[str, bool], ...]:
    """Each name that may be a module, and whether it is imported only inside a function."""
    try:
        return tuple(_imports(ast.parse(text), ".".join(PurePosixPath(place).parent.parts), False))
    except (SyntaxError, ValueError, ImportError, RecursionError):
        return ()  # importing it names the line


def _imports(tree: ast.AST, package: str, lazy: bool) -> Iterator[tuple[str, bool]]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, lazy) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((f"{base}.{alias.name}", lazy) for alias in node.names)
        elif isinstance(node, ast.If) and re.search(NEVER_RUN, ast.unparse(node.test)):
            yield from _imports(ast.Module(node.orelse, []), package, lazy)
        else:
            yield from _imports(node, package, lazy or isinstance(node, ast.FunctionDef))


def _closure(
    references: Iterable[str], find: Callable[[str], tuple[str, Source] | None]
) -> dict[str, Source]:
    sources, waiting, seen = {}, list(map(module_of, references)), {"", "__main__"}
    while waiting:
        if (module := waiting.pop()) not in seen:
            seen.add(module)
            waiting.append(module.rpartition(".")[0])
            if found := find(module):
                place, sources[place] = found
                waiting += [name for name, _ in imports_in(place, sources[place].text)]
    return sources


def _read(module: str, roots: list[str]) -> tuple[str, Source] | None:
    parts = module.split(".")
    if not all(map(str.isidentifier, parts)) or is_library(parts[0]):
        return None
    for part in parts:
        if not (spec := PathFinder.find_spec(part, roots)):
            return None
        roots = list(spec.submodule_search_locations or ())
    if not (spec and spec.origin and spec.origin.endswith(".py")):
        return None
    file = Path(spec.origin)
    place = "/".join(parts) + ("/__init__.py" if roots else ".py")
    try:
        return place, Source(file, file.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from error
