"""The physics engines. Only they fill a state; everything else reads it."""

import importlib.util
from pathlib import Path
from typing import Protocol

from scrim.arrays import Flags, Ints
from scrim.errors import ScrimError, UserError
from scrim.games.rocket.engines import meshes

HOW_TO_GET_NATIVE = (
    "For the faster native engine, install Rust 1.95 or later from https://rustup.rs "
    "and install Scrim again."
)


class Engine(Protocol):
    """One arena for each row of the state that it was made with.

    Where the physics fails, the match's ball reads NaN until it is loaded again.
    """

    def load(self, which: Flags) -> None:
        """Puts the chosen arenas in the state that their rows describe."""

    def step(self, which: Flags, ticks: int, delays: Ints) -> None:
        """Plays on. A car's controls take hold after its count of ticks in (count, cars) `delays`.

        If the ball is in a goal after any tick, the row's `goal` says which.
        """


def choose_engine(name: str) -> str:
    """The engine that a setting means here."""
    built = importlib.util.find_spec("scrim._native") is not None
    if name == "native" and not built:
        raise UserError(f"game.engine: the native engine is not built here. {HOW_TO_GET_NATIVE}")
    if name == "auto":
        return "native" if built else "python"
    return name


def mesh_folder() -> Path:
    if folder := meshes.find():
        return folder
    raise ScrimError(
        "The arena's meshes are missing, because the install could not fetch them. "
        f"Run: pip install --no-deps {meshes.SOURCE}"
    )
