"""Mutation of PPO settings.

A member holds a factor for each setting, not a value. So a schedule keeps its shape, and a change
in the user's file still reaches every member.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from scrim.config.tables import Table

MUTABLE = (
    "actor_lr",
    "critic_lr",
    "entropy",
    "clip",
    "gamma",
    "gae_lambda",
    "epochs",
    "batch_steps",
)
NEAR_ONE = ("gamma", "gae_lambda")  # a factor scales their horizon, 1 / (1 − value)
COUNTS = ("epochs", "batch_steps")
LIMITS = {
    "epochs": (1, 1000),
    "batch_steps": (2, 100_000_000),
    "half_life_seconds": (1e-3, 86_400.0),
    "gamma": (0.0, 1 - 1e-6),
    "gae_lambda": (0.0, 1.0),
}


def mutated(
    factors: Mapping[str, float], keys: Iterable[str], most: float, rng: np.random.Generator
) -> dict[str, float]:
    """The factors, each of `keys` times a number from 1 / most to most, even in its logarithm."""
    return {**factors} | {
        key: _short(factors.get(key, 1.0) * most ** rng.uniform(-1, 1)) for key in keys
    }


def scaled(ppo: Table, factors: Mapping[str, float]) -> Table:
    """The settings in a `ppo` table that have a factor, with that factor applied."""
    keys = {"half_life_seconds" if k == "gamma" and k not in ppo else k: k for k in factors}
    return {key: _scale(key, ppo[key], factors[named]) for key, named in keys.items()}


def _scale(key: str, value: Any, factor: float) -> Any:
    if factor == 1:
        return value
    if isinstance(value, list):
        return [[step, _scale(key, level, factor)] for step, level in value]
    if key in COUNTS:
        value = round(value * factor)
    elif key in NEAR_ONE:
        value = round(1 - _short((1 - value) / factor), 9)
    else:
        value = _short(value * factor)
    lowest, highest = LIMITS.get(key, (value, value))
    return min(max(value, lowest), highest)


def _short(value: float) -> float:
    return float(f"{value:.4g}")
