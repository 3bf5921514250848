"""Runs RocketSim's Python bindings for many environments in one process, and quickly."""

import os
import sys
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any
from weakref import proxy

import numpy as np

# The `step` methods that Scrim has its own of, and the release that each is tested against.
STOCK_STEPS = {
    "rlgym.api.rlgym": ("rlgym-api", "2.0.0"),
    "rlgym.rocket_league.sim.rocketsim_engine": ("rlgym-rocket-league", "2.0.1"),
}


def offer_meshes(folder: Path | None) -> None:
    """rlgym_sim brings none, and RocketSim ends the process if the current folder has none."""
    if folder and not Path("collision_meshes").is_dir():
        os.environ.setdefault("RS_COLLISION_MESHES", str(folder))


def allow_another_init() -> None:
    """`RocketSim.init` refuses a second call, and each copy of an environment may make one."""
    if (bindings := sys.modules.get("RocketSim")) and not isinstance(bindings.init, partial):
        vars(bindings)["init"] = partial(_init, bindings.init)


def _init(init: Any, *arguments: Any, **options: Any) -> None:
    try:
        init(*arguments, **options)
    except RuntimeError as error:
        if "already" not in str(error).lower():
            raise


def has_stock_step(thing: Any) -> bool:
    """False for a subclass, and where the user has patched the method."""
    module, code = type(thing).__module__, getattr(thing.step, "__globals__", {})
    unchanged = code.get("__name__") == module
    return module in STOCK_STEPS and unchanged and _is_installed(*STOCK_STEPS[module])


@cache
def _is_installed(package: str, release: str) -> bool:
    return any(found.version == release for found in metadata.distributions(name=package))


def speed_up(engine: Any) -> None:
    """RLGym's engine sets each car's controls at every tick. Once a step gives the same states."""
    if hasattr(engine, "_arena") and has_stock_step(engine):
        engine.step = partial(_step, proxy(engine), type(engine).step)


def _step(engine: Any, stock_step: Any, actions: dict[Any, Any], shared_info: Any) -> Any:
    rows = [action.tolist() for action in actions.values() if isinstance(action, np.ndarray)]
    ticks = len(rows[0]) if rows else 0
    held = ticks and all(
        len(own) == ticks == own.count(own[0]) and isinstance(own[0], list) for own in rows
    )
    if not held or len(rows) != len(engine._cars):
        return stock_step(engine, actions, shared_info)
    delay = int(bool(engine._rlbot_delay))
    if delay:
        engine._arena.step(1)
    for agent, (row, *_) in zip(actions, rows, strict=True):
        controls = sys.modules["RocketSim"].CarControls()
        controls.throttle, controls.steer, controls.pitch, controls.yaw, controls.roll = row[:5]
        controls.jump, controls.boost, controls.handbrake = map(bool, row[5:8])
        engine._cars[agent].set_controls(controls)
    if ticks > delay:
        engine._arena.step(ticks - delay)
    engine._tick_count += ticks
    return engine._get_state()
