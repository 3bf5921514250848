"""Stand-ins for libraries that a user's script imports, and that play does not need.

Their names can be imported, subclassed and called. Any real use, such as arithmetic, fails.
"""

import sys
from collections.abc import Collection
from functools import cache, partial
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# No index has the first. The others cannot be installed beside RLGym 2 and RLBot v5.
HARD_TO_INSTALL = ("rlgym_ppo", "rlgym_tools.sb3_utils", "rlbot.utils.structures")
RENDERER = "rlgym.rocket_league.rlviser"  # which imports rlviser_py


class _Names(type):
    def __getattr__(cls, name: str) -> Any:
        return _stand_in(cls.__module__, name)


class StandIn(metaclass=_Names):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.wrapped = next(iter([*arguments, *options.values()]), None)  # such as an environment

    def __call__(self, decorated: Any) -> Any:
        if not callable(decorated):
            raise TypeError(self._absence())
        return decorated

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"no {name}: {self._absence()}")

    def _absence(self) -> str:
        kind = type(self).__mro__[-3]
        return f"{kind.__name__} is from {kind.__module__}, which is not installed"


def _stand_in(module: str, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Names(name, (StandIn,), {"__module__": module})


def stand_in_for(packages: Collection[str]) -> None:
    for package in packages:
        sys.modules.pop(package, None)
    sys.meta_path.insert(0, _Finder(packages))


@cache
def stand_in_where_missing() -> None:
    sys.meta_path.append(_Finder(HARD_TO_INSTALL))  # after the finders of what is installed
    if "rlviser_py" not in sys.modules and not find_spec("rlviser_py"):
        sys.meta_path.insert(0, _Finder([RENDERER]))


class _Finder(Loader):
    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        parent = sys.modules.get(name.rpartition(".")[0])
        wanted = name in self._packages or getattr(parent, "__loader__", None) is self
        return ModuleSpec(name, self, is_package=True) if wanted else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_stand_in, module.__name__)
