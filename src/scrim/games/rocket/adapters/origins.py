"""What a setting names, where that is an RLGym part: a class, an instance, an environment, or a
function that makes a part or an environment."""

import contextlib
import copy
import dis
import inspect
import json
import random
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from scrim.errors import UserError
from scrim.games.adapters.environments import core_of, load_module, making_a_copy
from scrim.games.adapters.isolation import FreshImports
from scrim.usercode.imports import (
    TRUSTED,
    is_reference,
    load,
    packages_imported_by,
    unpinned,
    user_code_errors,
)
from scrim.usercode.rlgym1 import ROOTS
from scrim.usercode.snapshot import is_library_file

LARGE = 10_000  # items; more than that is data, such as replays, and not a part's memory
SHARED = (ModuleType, random.Random, np.random.Generator, np.random.RandomState)
# A project may have its own copy of RLGym inside a package, and a policy's modules are in another.
ANY_RLGYM = re.compile(rf"^({'|'.join(ROOTS)})\b|\.(rlgym\.api|rlgym(_sim)?\.utils)\b")
RLGYM_2 = re.compile(r"\brlgym\.api\b")


@dataclass(frozen=True)
class Kind:
    """Each pair is for RLGym 1, and then for RLGym 2."""

    methods: tuple[str, str]  # by which such a part is known
    places: tuple[str, str]  # where an environment keeps it


KINDS = {
    "observation": Kind(("build_obs", "build_obs"), ("_obs_builder", "obs_builder")),
    "action parser": Kind(("parse_actions", "parse_actions"), ("_action_parser", "action_parser")),
    "reward": Kind(("get_reward", "get_rewards"), ("_reward_fn", "reward_fn")),
    "start": Kind(("build_wrapper", "apply"), ("_state_setter", "state_mutator")),
    "ending": Kind(("is_terminal", "is_done"), ("_terminal_conditions", "termination_cond")),
    "cut": Kind(("is_terminal", "is_done"), ("", "truncation_cond")),
    "provider": Kind(("", "set_state"), ("", "shared_info_provider")),
}
KINDS["statistic"] = KINDS["reward"]


class Origin:
    """Gives each match its own part."""

    def __init__(self, kind: str, name: str, found: Any, options: Mapping[str, Any]) -> None:
        self.kind, self.label = kind, f"{kind} {unpinned(name)}"
        self._name, self._found, self._options = name, found, options
        self.whole = _made(found, json.dumps(options, sort_keys=True))
        self.is_environment = bool(_environment(self.whole))
        self.model = _part_of(self.whole, kind)  # only copies play, so that each begins fresh
        self.version = _version(self.model)
        self._shared = _not_to_copy(self.model)
        # All of an environment's parts go the same way, or their links would break.
        parts = [_part_of(self.whole, other) for other in KINDS]
        self._has_globals = any(
            map(_keeps_globals, {type(item) for item in _members(parts, set())})
        )

    @cached_property
    def is_for_simulator(self) -> bool:
        """Whether it was written for rlgym_sim, and not for RLGym 1 in the real game."""
        return "rlgym_sim" in packages_imported_by(self._name)

    def make(self, copies: dict[int, Any]) -> Any:
        """`copies` holds what the match has of its other parts, so that their links are kept."""
        if not self._has_globals:
            if isinstance(self._found, type) and not self.is_environment:
                # A start keeps nothing of a match, and may be slow to make.
                return self.model if self.kind == "start" else self._found(**self._options)
            with contextlib.suppress(TypeError):  # it holds a simulator, or an open file
                part = copy.deepcopy(self.model, trial := copies | self._shared)
                copies.update(trial)
                return part
        return self._from_another_import(copies)

    def _from_another_import(self, copies: dict[int, Any]) -> Any:
        """Other trainers give each match a process, so people's parts keep state in globals."""
        imports, wholes = copies.setdefault(id(FreshImports), (FreshImports(), {}))
        if id(self.whole) not in wholes:
            with making_a_copy():
                found = getattr(imports.of(load_module(self._name)), self._name.partition(":")[2])
                is_made = self.whole is self._found
                wholes[id(self.whole)] = found if is_made else found(**self._options)
        return _part_of(wholes[id(self.whole)], self.kind)


def origin_of(kind: str, name: str, options: Mapping[str, Any]) -> Origin | None:
    """None for a part that is built in, or written for a batch."""
    if not is_reference(name):
        return None
    found = load(name)
    if not (_is_maker(found, options) or is_rlgym_part(found)):
        if kind == "provider":
            raise UserError(f"game.shared_info: {unpinned(name)} is no provider of RLGym's.")
        return None
    with user_code_errors(f"The {kind} {unpinned(name)}"):
        if options and not callable(found):
            raise TypeError("it is an instance already, and takes no options")
        origin = Origin(kind, name, found, options)
    if kind == "action parser" and not is_rlgym_part(origin.whole):
        return None  # a function that gives a table
    if origin.model is None and origin.is_environment:
        if kind == "provider":
            return None
        raise UserError(f"The {origin.label} is an environment that has no such part.")
    if not all(hasattr(one, KINDS[kind].methods[origin.version - 1]) for one in each(origin.model)):
        raise UserError(
            f"The {origin.label} gave a {type(origin.model).__name__}, which is no {kind} of "
            "RLGym's. A function that is written for Scrim takes `state`."
        )
    return origin


def each(part: Any) -> list[Any]:
    """RLGym 1 takes a list of terminal conditions."""
    return list(part) if isinstance(part, list | tuple) else [part]


def arity(part: Any, method: str) -> int:
    """The arguments that a method requires, by which forks and early releases differ."""
    return _required(getattr(type(part), method))


@cache
def _required(method: Any) -> int:
    arguments = inspect.getfullargspec(method)
    return len(arguments.args) - len(arguments.defaults or ()) - 1


def copied(part: Any, but: Iterable[Any]) -> Any:
    return copy.deepcopy(part, _not_to_copy(part) | {id(item): item for item in but})


@lru_cache(maxsize=64)
def _called(found: Any, options: str) -> Any:
    with making_a_copy():
        return found(**json.loads(options))


def _made(found: Any, options: str) -> Any:
    return _called(found, options) if isinstance(found, type) or not is_rlgym_part(found) else found


def _is_maker(found: Any, options: Mapping[str, Any]) -> bool:
    """A function that needs no state. A library's is never one, since a stranger may name it."""
    maker = found.func if isinstance(found, partial) else found
    is_env_class = isinstance(maker, type) and hasattr(maker, "step") and hasattr(maker, "reset")
    is_own = inspect.isfunction(maker) or is_env_class
    if not is_own or maker.__module__.partition(".")[0] in TRUSTED:
        return False
    return not any(
        one.name == "state"
        or one.kind is one.VAR_POSITIONAL
        or (
            one.default is one.empty and one.kind is not one.VAR_KEYWORD and one.name not in options
        )
        for one in inspect.signature(found).parameters.values()
    )


def is_rlgym_part(found: Any) -> bool:
    if isinstance(found, list | tuple):
        return bool(found) and all(map(is_rlgym_part, found))
    kind = found if isinstance(found, type) else type(found)
    if any(ANY_RLGYM.search(base.__module__) for base in kind.__mro__):
        return True
    # An RLBot bot's copy of its builder or parser often has no base class.
    plain = hasattr(kind, "build_obs") or hasattr(kind, "parse_actions")
    return (plain and "__call__" not in dir(kind)) or bool(_environment(found))


def _version(part: Any) -> int:
    if any(RLGYM_2.search(base.__module__) for base in type(part).__mro__):
        return 2
    methods = filter(
        None, (getattr(part, n, None) for n in ("parse_actions", "build_obs", "reset"))
    )
    return 2 if any("shared_info" in inspect.signature(m).parameters for m in methods) else 1


def _environment(whole: Any) -> tuple[Any, int] | None:
    """What holds an environment's parts, and its version."""
    whole = core_of(whole) or whole
    whole = getattr(whole, "_match", whole)
    if hasattr(whole, "transition_engine"):
        return whole, 2
    return (whole, 1) if hasattr(whole, "_state_setter") else None


def _part_of(whole: Any, kind: str) -> Any:
    if held := _environment(whole):
        return getattr(held[0], KINDS[kind].places[held[1] - 1], None)
    return whole


def _members(item: Any, seen: set[int]) -> Iterator[Any]:
    if id(item) in seen or isinstance(item, type):
        return
    seen.add(id(item))
    yield item
    if not _is_shared(item):
        inner = item if isinstance(item, list | tuple | dict) else getattr(item, "__dict__", ())
        for member in inner.values() if isinstance(inner, dict) else inner:
            yield from _members(member, seen)


def _not_to_copy(part: Any) -> dict[int, Any]:
    return {id(item): item for item in _members(part, set()) if _is_shared(item)}


def _is_shared(item: Any) -> bool:
    """Copies of a generator would all draw the same numbers, and large data would fill memory."""
    if isinstance(item, list | tuple | dict | np.ndarray):
        return (item.size if isinstance(item, np.ndarray) else len(item)) > LARGE
    return isinstance(item, SHARED)


def _keeps_globals(kind: type) -> bool:
    """Whether a class of the user's may remember anything outside its instances: it assigns to a
    global, or an empty container waits in the class or in its module."""
    module = sys.modules.get(kind.__module__)
    if is_library_file(getattr(module, "__file__", None) or "<"):
        return False
    values = [v for k, v in (vars(module) | dict(vars(kind))).items() if not k.startswith("__")]
    steps = (step for v in values if inspect.isfunction(v) for step in dis.get_instructions(v))
    return any(isinstance(v, dict | list | set | deque) and not v for v in values) or any(
        step.opname == "STORE_GLOBAL" for step in steps
    )
