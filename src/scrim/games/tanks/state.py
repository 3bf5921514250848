"""What can be seen of a batch of matches."""

from dataclasses import dataclass

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.tanks.rules import ABSENT


def tank_size(slots: int) -> int:
    """The floats of one tank that can have so many bullets in flight."""
    return 6 + 4 * slots


@dataclass(frozen=True)
class State:
    """Views of one array, whose first axes are (matches, 2 tanks) and whose last is x, y."""

    data: Floats  # (matches, 2, tank_size)

    @classmethod
    def blank(cls, count: int, slots: int) -> "State":
        return cls(np.full((count, 2, tank_size(slots)), ABSENT, np.float32))

    def __len__(self) -> int:
        return len(self.data)

    @property
    def position(self) -> Floats:
        return self.data[..., 0:2]

    @property
    def move(self) -> Floats:
        """The stick as the tank last obeyed it: zero, or of a length from the dead zone to 1."""
        return self.data[..., 2:4]

    @property
    def aim(self) -> Floats:
        """Of length 1."""
        return self.data[..., 4:6]

    @property
    def bullets(self) -> Floats:
        """(matches, 2, slots, 4): position and velocity of the last shots, the newest first."""
        return self.data[..., 6:].reshape(len(self), 2, (self.data.shape[2] - 6) // 4, 4)

    @property
    def flying(self) -> Flags:
        """(matches, 2, slots) that hold a bullet."""
        return np.asarray(self.bullets[..., 0] != ABSENT)
