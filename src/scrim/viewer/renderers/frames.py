"""What a game offers to `scrim record`: its state as arrays, as a drawing and as small images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.protocol import M

SIDE_COLOURS = ("#4c9dff", "#ff9440")  # blue and orange
CIRCLE = np.array([(np.cos(a), np.sin(a), 0) for a in np.linspace(0, 2 * np.pi, 33)])


@dataclass(frozen=True)
class Shape:
    """A filled polygon, or with a `width`, a line through the points."""

    points: Floats  # (n, 2) right and down from the top left; the drawing's width is 1
    colour: str  # #rrggbb, or #rrggbbaa
    width: float = 0.0


def ring(centre: Floats, radius: float) -> Floats:
    """The points of a circle in the first two axes, the first one again at the end."""
    return np.asarray(centre + radius * CIRCLE[:, : len(centre)])


class FrameRenderer(Protocol[M]):
    """Looks at full games, and changes nothing in them."""

    sides: tuple[str, str]  # where each of the two starts, as `--side` names it
    height: float  # of the drawing, as a share of its width
    longest_ticks: int  # of a game without overtime

    def full_games(self, mode: str, count: int, seed: int) -> M:
        """As the game gives them, but with each side always starting where `sides` says."""

    def arrays(self, matches: M) -> dict[str, Array]:
        """The state now, by name. The first axis of each is the match."""

    def backdrop(self) -> Sequence[Shape]:
        """What never moves, from back to front."""

    def shapes(self, matches: M) -> Sequence[Shape]:
        """The rest of the first match, from back to front."""

    def clock(self, matches: M) -> str:
        """What the first match's clock shows."""

    def views(self, matches: M, seats: Ints) -> Array:
        """(count, height, width, 3) bytes: each match as one seat meets it, for a trajectory set.

        Red is the seat's own side, green the arena and blue the other side.
        """
