"""Makes a copy of the user's environment, and finds out which library it is from."""

import io
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from types import ModuleType
from typing import Any

from scrim.extras import require
from scrim.games.adapters.environment import Environment
from scrim.games.adapters.isolation import FreshImports
from scrim.games.adapters.pettingzoo_envs import ParallelEnvironment, TurnEnvironment
from scrim.games.adapters.rlgym_envs import RLGymEnvironment, SimEnvironment, WrappedEnvironment
from scrim.games.adapters.rocketsim import allow_another_init
from scrim.usercode.finder import PINNED
from scrim.usercode.imports import load, unpinned, user_code_errors
from scrim.usercode.snapshot import module_of
from scrim.usercode.stand_ins import StandIn

MOST_WRAPPERS = 8
STOCK_WRAPPER = "RLGymV2GymWrapper"


def make_env(reference: str, options: Mapping[str, Any]) -> Environment:
    """A copy that shares nothing with any other. `reference` is a function, or a variable."""
    module = load_module(reference)
    with user_code_errors(f"The game {unpinned(reference)}"), making_a_copy():
        found = getattr(FreshImports().of(module), reference.partition(":")[2])
        if options and not callable(found):
            raise TypeError("it is no function, so it takes no game.options")
        return wrap(found(**options) if callable(found) else found)


@contextmanager
def making_a_copy() -> Iterator[None]:
    """What a script prints for each copy would fill the console, and spoil `--json`."""
    allow_another_init()
    with redirect_stdout(_Nowhere()):
        yield


def load_module(reference: str) -> ModuleType:
    load(reference)
    tag = reference.partition(":")[0].partition("@")[2]
    return sys.modules[f"{PINNED}{tag}." * bool(tag) + module_of(reference)]


def wrap(env: Any) -> Environment:
    if hasattr(env, "agent_iter"):
        if not getattr(env, "metadata", {}).get("is_parallelizable"):
            return TurnEnvironment(env)
        env = require("pettingzoo.utils", "pettingzoo").aec_to_parallel(env)
    if callable(getattr(env, "action_space", None)) and hasattr(env, "step"):
        return RLGymEnvironment(env) if _is_rlgym(env) else ParallelEnvironment(env)
    if (core := core_of(env)) is None:
        raise TypeError(
            f"it gave a {type(env).__name__}, and not an RLGym 2, rlgym_sim or PettingZoo "
            "environment, nor a wrapper around one"
        )
    inner = RLGymEnvironment(core) if _is_rlgym(core) else SimEnvironment(core)
    calls = [getattr(getattr(env, name, None), "__qualname__", "") for name in ("reset", "step")]
    only_adapts = calls == [f"{STOCK_WRAPPER}.reset", f"{STOCK_WRAPPER}.step"]
    if env is core or only_adapts or (type(env).__base__ is StandIn and env.wrapped is core):
        return inner
    if any(isinstance(layer, StandIn) for layer in (env, *vars(env).values())):
        raise TypeError(
            f"its wrapper, {type(env).__name__}, builds on a trainer that is not installed. "
            "Install that trainer, or return the environment with no wrapper"
        )
    if getattr(env, "action_space", None) is None:
        return inner
    return WrappedEnvironment(env, core, inner)


def _is_rlgym(env: Any) -> bool:
    return hasattr(env, "transition_engine") or (
        hasattr(type(env), "action_spaces") and hasattr(env, "set_state")
    )


def core_of(env: Any) -> Any:
    """The RLGym 2 or rlgym_sim environment inside any wrappers, whatever they call it."""
    layer = [env]
    for _ in range(MOST_WRAPPERS):
        fields = [getattr(wrapper, "__dict__", {}) for wrapper in layer]
        for wrapper, own in zip(layer, fields, strict=True):
            if own.keys() & {"transition_engine", "_match"}:
                return wrapper
        layer = [inner for own in fields for inner in own.values() if hasattr(type(inner), "step")]
    return None


class _Nowhere(io.TextIOBase):
    """Keeps nothing, as a script's logger may hold on to it."""

    def write(self, text: str) -> int:
        return len(text)
