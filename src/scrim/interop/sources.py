"""Finds what some modules need on another machine: source files to copy, and packages."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path, PurePosixPath

from scrim.base.errors import UserError

HEAVY = "torch"
NEVER_RUN = r"^(\w+\.)?TYPE_CHECKING$|^__name__ == '__main__'$"


@dataclass
class Sources:
    scrim: dict[PurePosixPath, Path] = field(default_factory=dict)  # by its place on the path
    own: dict[PurePosixPath, Path] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, modules: Iterable[str]) -> "Sources":
        """Follows imports through Scrim and the user's code. Refuses any that lead to PyTorch."""
        sources, installed = cls(), metadata.packages_distributions()
        waiting, seen = [(module, "The policy") for module in modules], set()
        libraries = set(sys.stdlib_module_names)
        while waiting:
            module, importer = waiting.pop()
            top = module.partition(".")[0]
            if module in seen or top in libraries:
                continue
            seen.add(module)
            if top != "scrim" and (packages := _from_an_index(installed.get(top, ()))):
                if HEAVY in _with_dependencies(packages):
                    raise _too_heavy(importer, top)
                sources.packages.update(packages)
                libraries.add(top)
            else:
                waiting += [(module.rpartition(".")[0], importer)] * ("." in module)
                waiting += sources._add(module, importer)
        return sources

    def _add(self, module: str, importer: str) -> list[tuple[str, str]]:
        """Gives the modules that this one imports, each with the file to blame for it."""
        if not (path := _source_of(module)):
            return []
        place = PurePosixPath(*module.split("."))
        place = place / path.name if path.stem == "__init__" else place.with_name(path.name)
        own = place.parts[0] != "scrim"
        (self.own if own else self.scrim)[place] = path
        if path.suffix != ".py":
            return []
        names = _imports(ast.parse(path.read_bytes()), ".".join(place.parent.parts), lazy=own)
        return [(name, str(path) if own else importer) for name in names]


def _source_of(module: str) -> Path | None:
    """None for a name that is no module, and for a folder with no `__init__.py`."""
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _imports(tree: ast.AST, package: str, lazy: bool, inside: bool = False) -> Iterator[str]:
    """`lazy` takes in the imports inside functions, but for those that lead straight to PyTorch:
    a function that only builds the network is never called in the game."""
    for node in ast.iter_child_nodes(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.If) and re.search(NEVER_RUN, ast.unparse(node.test)):
            continue
        elif not (function := isinstance(node, ast.FunctionDef)) or lazy:
            yield from _imports(node, package, lazy, inside or function)
        yield from (name for name in names if not inside or name.partition(".")[0] != HEAVY)


def _from_an_index(names: Iterable[str]) -> list[str]:
    """A package from a folder or a URL cannot be asked for by name, so its files are copied."""
    return [name for name in names if not metadata.distribution(name).read_text("direct_url.json")]


def _with_dependencies(packages: Iterable[str]) -> set[str]:
    found, waiting = set(), list(packages)
    while waiting:
        if (name := waiting.pop().lower()) in found:
            continue
        found.add(name)
        try:
            needs = metadata.requires(name) or []
        except metadata.PackageNotFoundError:  # for another platform
            continue
        waiting += [re.split(r"[^\w.-]", need)[0] for need in needs if "extra ==" not in need]
    return found


def _too_heavy(importer: str, library: str) -> UserError:
    what = "PyTorch" if library == HEAVY else f"{library}, which installs PyTorch"
    return UserError(
        f"{importer} needs {what}, and an RLBot bot goes without it. Move that import into the "
        "function that uses it, or keep the observation and the actions in a file without it."
    )
