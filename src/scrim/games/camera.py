"""What a game offers to `scrim record`: its state as arrays, as a drawing and as small images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scrim.base.arrays import Array, Floats
from scrim.games.protocol import M_contra

SIDE_COLOURS = ("#4c9aff", "#ff9640")  # blue and orange


@dataclass(frozen=True)
class Shape:
    """A filled polygon, or with a `width`, a line through the points."""

    points: Floats  # (n, 2) right and down from the top left; the drawing's width is 1
    colour: str  # #rrggbb, or #rrggbbaa
    width: float = 0.0


def ring(centre: Floats, radius: float) -> Floats:
    """The points of a circle in the first two axes, the first one again at the end."""
    angles = np.linspace(0, 2 * np.pi, 33)
    points = np.tile(np.asarray(centre, float), (len(angles), 1))
    points[:, :2] += radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return points


class Camera(Protocol[M_contra]):
    """Looks at full games, and changes nothing in them."""

    height: float  # of the drawing, as a share of its width
    longest_ticks: int  # of a game without overtime

    def arrays(self, matches: M_contra) -> dict[str, Array]:
        """The state now, by name. The first axis of each is the match."""

    def backdrop(self) -> Sequence[Shape]:
        """What never moves, from back to front."""

    def shapes(self, matches: M_contra) -> Sequence[Shape]:
        """The rest of the first match, from back to front."""

    def clock(self, matches: M_contra) -> str:
        """What the first match's clock shows."""

    def views(self, matches: M_contra, seat: int) -> Array:
        """(count, height, width, 3) bytes: each match as this seat meets it, for a trajectory set.

        Red is the seat's own side, green the arena and blue the other side.
        """
