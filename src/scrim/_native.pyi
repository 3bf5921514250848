from collections.abc import Sequence
from pathlib import Path

from scrim.arrays import Array, Flags, Floats

class Arenas:
    def __init__(
        self,
        meshes: Path,
        seeds: Sequence[int],
        teams: Sequence[int],
        pads: Sequence[Sequence[float]],
    ) -> None: ...
    def load(self, state: Floats, which: Flags) -> None: ...
    def advance(self, state: Floats, which: Flags, ticks: int, delays: Array) -> None: ...
