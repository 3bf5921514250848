"""Lets files that were written for RLGym 1 or rlgym_sim be imported unchanged.

`rlgym.utils` and rlgym-tools' `extra_*` come from the archive, beside RLGym 2's packages.
`rlgym_sim` is then another name for `rlgym`, and `gym` for Gymnasium. Whatever is really installed
under one of these names is left alone.
"""

import importlib
import re
import sys
import zipimport
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from scrim.errors import ScrimError, UserError
from scrim.extras import require
from scrim.usercode.rlgym1_archive import ARCHIVE, PACKAGES, SOURCES

ROOTS = ("rlgym", "rlgym_tools", "rlgym_sim")
SIMULATOR = "git+https://github.com/AechPro/rocket-league-gym-sim"


def supply_rlgym1(hide_simulator: bool = False) -> None:
    """A real rlgym_sim stops the process where it finds no meshes, as in an exported bot."""
    _Finder.hides_simulator |= hide_simulator
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if rlgym := sys.modules.get("rlgym"):
        vars(rlgym).setdefault("make", Gym)


def is_supplied(module: str) -> bool:
    """Whether Scrim has this module where no library is installed."""
    return bool(re.match(rf"({PACKAGES}|rlgym\.gym|rlgym_sim|gym)(\.|$)", module))


def fault_in_release(error: BaseException) -> str | None:
    """What to say of a file in the archive that is not valid Python."""
    if not (isinstance(error, SyntaxError) and Path(error.filename or "").is_relative_to(ARCHIVE)):
        return None
    file = Path(str(error.filename)).relative_to(ARCHIVE)
    releases = dict(name.replace("-", "_").split("==") for name in SOURCES)
    return (
        f"{file.as_posix()} is broken in {file.parts[0]} {releases[file.parts[0]]} itself, so "
        f"nothing can import it ({type(error).__name__} on line {error.lineno}). Copy the class "
        "into a file of your own, correct that line, and name your copy."
    )


class Gym:
    """What `make` gives in place of an environment. It holds the parts, and cannot play."""

    def __init__(self, **options: Any) -> None:
        def part(name: str, package: str, default: str) -> Any:
            return options.get(name) or getattr(_import(f"rlgym.utils.{package}"), default)()

        self._match = _import("rlgym.envs").Match(
            reward_function=part("reward_fn", "reward_functions", "DefaultReward"),
            terminal_conditions=options.get("terminal_conditions", []),
            obs_builder=part("obs_builder", "obs_builders", "DefaultObs"),
            action_parser=part("action_parser", "action_parsers", "DefaultAction"),
            state_setter=part("state_setter", "state_setters", "DefaultState"),
            **{k: options[k] for k in ("team_size", "spawn_opponents") if k in options},
        )
        self.action_space = self._match.action_space
        self.observation_space = self._match.observation_space

    def reset(self, *_: object, **__: object) -> None:
        raise UserError(
            "RLGym 1's environment needs the real game, or else rlgym_sim, which is not installed. "
            "Name the same function as game.observation, game.actions, a reward, a start and an "
            "ending, and Scrim takes each part from it. To play it whole, make it with "
            f"rlgym_sim.make, after: pip install {SIMULATOR}"
        )

    step = reset


def _import(module: str) -> Any:
    return importlib.import_module(module)


class _Finder:
    aliased: set[str] = set()  # top packages
    hides_simulator = False

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        top, _, rest = name.partition(".")
        if rest and top in cls.aliased:  # or Python would run the module again under this name
            return ModuleSpec(name, _Loader())
        if not (name in (*ROOTS, "gym", "rlgym.gym") or re.fullmatch(PACKAGES, name)):
            return None
        cls.aliased.discard(name)
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not cls)
        hidden = name == "rlgym_sim" and cls.hides_simulator
        if not hidden and (real := next(filter(None, others), None)):
            if name == "rlgym" and not real.origin:  # RLGym 2's namespace, which has no `make`
                real.loader = _Loader()
            return real
        if re.fullmatch(PACKAGES, name):
            return _in_archive(name)
        if name in ("gym", "rlgym_sim"):
            cls.aliased.add(name)
        return ModuleSpec(name, _Loader(), is_package=not rest)


def _in_archive(name: str) -> ModuleSpec | None:
    if not ARCHIVE.is_file():
        raise ScrimError(
            f"{name} is RLGym 1's, which the install could not fetch. Install Scrim again."
        )
    return zipimport.zipimporter(str(ARCHIVE / name.partition(".")[0])).find_spec(name)


class _Loader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        top, dot, rest = (name := module.__name__).partition(".")
        if top == "gym":
            require("gymnasium", "rlgym1")
            sys.modules[name] = _import(f"gymnasium{dot}{rest}")
        elif top == "rlgym_sim" and rest:
            sys.modules[name] = _import(f"rlgym.{rest}")
            if rest == "utils.common_values":  # the two that rlgym_sim adds
                vars(sys.modules[name]).update(GRAVITY_Z=-650.0, BOOST_CONSUMED_PER_SECOND=100 / 3)
        elif top != "rlgym_tools":
            vars(module)["Gym" if rest else "make"] = Gym
