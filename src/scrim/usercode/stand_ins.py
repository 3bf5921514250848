"""Stand-ins for the libraries that a training script imports, and an exported bot goes without.

Their names can be imported, subclassed and called. Any real use, such as arithmetic, fails.
"""

import sys
from collections.abc import Collection
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Names(type):
    def __getattr__(cls, name: str) -> Any:
        return _stand_in(name)


class StandIn(metaclass=_Names):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.wrapped = next(iter([*arguments, *options.values()]), None)  # such as an environment

    def __call__(self, decorated: Any) -> Any:
        if not callable(decorated):
            raise TypeError(f"{type(self).__name__} is from a library that the bot goes without")
        return decorated


def _stand_in(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Names(name, (StandIn,), {})


def stand_in_for(packages: Collection[str]) -> None:
    for package in packages:
        sys.modules.pop(package, None)
    sys.meta_path.insert(0, _Finder(packages))


class _Finder(Loader):
    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._packages:
            return None
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _stand_in
