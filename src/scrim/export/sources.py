"""Finds what some modules need on another machine: source files to copy, and packages."""

import importlib.util
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scrim.errors import UserError
from scrim.usercode.rlgym1 import is_supplied
from scrim.usercode.rlgym1_archive import ARCHIVE
from scrim.usercode.snapshot import Snapshot, imports_in
from scrim.usercode.stand_ins import RENDERER

HEAVY = "torch"
# What a script that makes an RLGym environment imports for training's sake alone.
TRAINING = {"rlgym_ppo", "rlgym_learn", "rlgym_learn_algos", "rlviser_py", "wandb", "tensorboard"}


class _Import(NamedTuple):
    module: str
    importer: str  # the file to blame
    lazy: bool = False  # reached only through a function


@dataclass
class Sources:
    scrim: dict[PurePosixPath, bytes] = field(default_factory=dict)  # by its place on the path
    own: dict[PurePosixPath, bytes] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    left_out: set[str] = field(default_factory=set)  # packages that get stand-ins

    @classmethod
    def of(cls, modules: Iterable[str], code: Snapshot, stand_ins: bool = False) -> "Sources":
        """Follows imports through Scrim and the user's `code`. Refuses PyTorch, unless the way to
        it lies inside a function, which the bot may never call, or it may have `stand_ins`."""
        sources, installed = cls(), installed_modules()
        waiting = [_Import(module, "The policy") for module in modules]
        seen = set(sys.stdlib_module_names)
        while waiting:
            waiting.remove(next_one := min(waiting, key=lambda one: one.lazy))
            module, importer, lazy = next_one
            top = module.partition(".")[0]
            if module in seen or (lazy and top == "scrim"):
                continue
            seen.add(module)
            if is_supplied(module) and top not in code:
                sources._add_rlgym1()
                continue
            if stand_ins and (top in TRAINING or module.startswith(RENDERER)):
                sources.left_out.add(top if top in TRAINING else "rlviser_py")
                continue
            if module.startswith("rlgym.rocket_league.sim") or module.endswith(
                "BallPredictionProvider"
            ):
                sources.packages.add("rocketsim")  # RLGym leaves it to an extra
            if module != top:
                waiting.append(_Import(module.rpartition(".")[0], importer, lazy))
            packages = (
                [] if top == "scrim" or top in code else _from_an_index(installed.get(top, ()))
            )
            if top == HEAVY or (module == top and HEAVY in _with_dependencies(packages)):
                if stand_ins:
                    sources.left_out.add(top)
                elif not lazy:
                    raise _too_heavy(importer, top)
            elif module == top and packages:
                sources.packages.update(packages)
            elif not packages and top not in sys.stdlib_module_names:
                waiting += sources._add(next_one, code)
        return sources

    def _add_rlgym1(self) -> None:
        self.packages.add("gymnasium")
        if ARCHIVE.is_file():  # or else the bot's trial says so
            self.scrim[PurePosixPath("scrim/usercode", ARCHIVE.name)] = ARCHIVE.read_bytes()

    def _add(self, wanted: _Import, code: Snapshot) -> list[_Import]:
        """Gives what the module imports in its turn."""
        if found := code.find(wanted.module):
            path, text = found[1].file, found[1].text
        elif file := _source_of(wanted.module, code):
            path, text = file, file.read_bytes()
        else:
            return []
        place = PurePosixPath(*wanted.module.split("."))
        place = place / path.name if path.stem == "__init__" else place.with_name(path.name)
        own = place.parts[0] != "scrim"
        (self.own if own else self.scrim)[place] = text
        if path.suffix != ".py":
            return []
        names = [(name, lazy or wanted.lazy) for name, lazy in imports_in(str(place), text)]
        importer = str(path) if own else wanted.importer
        return [_Import(module, importer, lazy) for module, lazy in names if own or not lazy]


def installed_modules() -> dict[str, list[str]]:
    """The packages that give each top-level module.

    Python 3.11 overlooks a module that is one compiled file, such as RocketSim. A copy of that
    would run on no other system.
    """
    found = dict(metadata.packages_distributions())
    for package in metadata.distributions():
        for file in re.findall(
            r"^(\w+)\.[^/,]*(?:so|pyd),", package.read_text("RECORD") or "", re.M
        ):
            found.setdefault(file, [package.name])
    return found


def _source_of(module: str, code: Snapshot) -> Path | None:
    """None for a name that is no module, and for a folder with no `__init__.py`."""
    package, _, name = module.rpartition(".")
    try:
        if package in code:  # asked by its whole name, Python would import today's package
            folder = code.folder_of(package)
            spec = PathFinder.find_spec(name, [str(folder)]) if folder else None
        else:
            spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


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
