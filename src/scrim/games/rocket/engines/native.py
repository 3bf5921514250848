"""RocketSim 3, through the Rust extension: one call steps the whole batch."""

import numpy as np

from scrim.arrays import Flags, Ints
from scrim.games.rocket import field
from scrim.games.rocket.engines import mesh_folder
from scrim.games.rocket.state import State


class NativeEngine:
    def __init__(self, state: State, seed: int) -> None:
        from scrim._native import Arenas  # not built everywhere

        seeds = np.random.default_rng(seed).integers(2**63, size=len(state)).tolist()
        pads = field.PAD_POSITIONS[:, :2].tolist()
        self._arenas = Arenas(mesh_folder(), seeds, state.teams.tolist(), pads)
        self._data = state.data

    def load(self, which: Flags) -> None:
        self._arenas.load(self._data, which)

    def step(self, which: Flags, ticks: int, delays: Ints) -> None:
        self._arenas.advance(self._data, which, ticks, delays.astype(np.uint32))
