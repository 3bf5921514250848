"""Scrim trains game-playing agents by self-play. Only the names here are public."""

from importlib import import_module
from typing import TYPE_CHECKING

from scrim.callback import Callback, Update
from scrim.errors import ScrimError, UserError

if TYPE_CHECKING:
    from scrim.api import load_policy, match, train

__all__ = ["Callback", "ScrimError", "Update", "UserError", "load_policy", "match", "train"]


def __getattr__(name: str) -> object:
    # PyTorch takes seconds to import, and `scrim status` or `--help` has no use for it.
    if name in __all__:
        return getattr(import_module("scrim.api"), name)
    raise AttributeError(f"module 'scrim' has no attribute {name!r}")
