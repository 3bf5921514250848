"""Keeps the copies of an environment apart.

Other trainers give each copy a process, so people's code keeps state in globals, in classes and in
default arguments. Here many copies share a process, and each gets its own import of that code.
"""

import builtins
import copy
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any
from weakref import WeakValueDictionary

from scrim.usercode.snapshot import is_library_file

MOST_ITEMS = 256  # a longer list holds data, and no parts

_in_use = WeakValueDictionary[int, Any]()


class FreshImports:
    """The user's modules, run again. Libraries are shared, and `sys.modules` is left alone."""

    def __init__(self) -> None:
        self._twins: dict[ModuleType, ModuleType] = {}

    def of(self, module: ModuleType) -> ModuleType:
        if module not in self._twins:
            parent, _, name = module.__name__.rpartition(".")
            # A package runs first, and may import this module itself.
            package = self.of(sys.modules[parent]) if parent in sys.modules else None
            if module not in self._twins:
                self._run(module, package, name)
        return self._twins[module]

    def _run(self, module: ModuleType, package: ModuleType | None, name: str) -> None:
        if (code := _own_code(module)) is None:
            self._twins[module] = module
            if package and package is not sys.modules[package.__name__]:
                vars(package).setdefault(name, module)
            return
        self._twins[module] = twin = ModuleType(module.__name__)
        kept = "__file__", "__path__", "__package__", "__spec__", "__loader__"
        vars(twin).update({key: vars(module)[key] for key in kept if key in vars(module)})
        if package:
            setattr(package, name, twin)
        # A pinned module has an `import` of its own.
        plain = vars(module).get("__builtins__", vars(builtins))["__import__"]

        def import_twin(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            found: ModuleType = plain(name, globals, locals, fromlist, level)
            if self.of(found) is found:
                return found
            for inner in fromlist or name.split(".", 1)[1:]:
                if submodule := sys.modules.get(f"{found.__name__}.{inner}"):
                    self.of(submodule)
            return self.of(found)

        vars(twin)["__builtins__"] = vars(builtins) | {"__import__": import_twin}
        exec(code, vars(twin))


@lru_cache(maxsize=4096)
def _own_code(module: ModuleType) -> CodeType | None:
    """None for a module that is not to be run again."""
    spec, file = vars(module).get("__spec__"), vars(module).get("__file__")
    places = [file] if file else list(vars(module).get("__path__", ()))
    if not (spec and places) or module.__name__.endswith("main__"):
        return None
    has_source = str(file).endswith(".py") and hasattr(spec.loader, "get_code")
    if any(map(is_library_file, places)) or (file and not has_source):
        return None
    code: CodeType = spec.loader.get_code(spec.name) if file else compile("", "", "exec")
    # Numba would compile each function again, for seconds.
    return None if any(name.partition(".")[0] == "numba" for name in code.co_names) else code


def unshare(holder: Any, names: Sequence[str]) -> None:
    """Copies these attributes if another environment has a part of them.

    That happens in code which is not run again: `rlgym_sim.make` has parts as default arguments.
    """
    values = {name: getattr(holder, name, None) for name in names}
    if not all([claim(part) for part in _parts_in(values, set())]):  # noqa: C419 (all are claimed)
        vars(holder).update(copy.deepcopy(values))


def claim(thing: Any) -> bool:
    """Whether no other environment has had it."""
    new = id(thing) not in _in_use
    _in_use[id(thing)] = thing
    return new


def _parts_in(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen or isinstance(value, type | ModuleType):
        return
    seen.add(id(value))
    if hasattr(value, "__dict__") and any(hasattr(type(value), m) for m in ("reset", "apply")):
        yield value
        value = vars(value)
    if isinstance(value, Mapping | list | tuple) and len(value) <= MOST_ITEMS:
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parts_in(item, seen)
