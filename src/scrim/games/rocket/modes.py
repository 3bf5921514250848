"""Modes: how many cars each side has."""

import re

import numpy as np

from scrim.arrays import Ints

MAX_TEAM_SIZE = 4


def team_sizes(mode: str) -> tuple[int, int]:
    """Blue's and orange's cars in a mode such as "2v2" or "1v0"."""
    found = re.fullmatch(rf"([0-{MAX_TEAM_SIZE}])v([0-{MAX_TEAM_SIZE}])", mode)
    if not found or mode == "0v0":
        raise ValueError(
            f"there is no mode {mode!r}. A mode is blue's cars against orange's, up to "
            f"{MAX_TEAM_SIZE} each: 1v1, 3v3, 2v1, 1v0 and so on."
        )
    return int(found[1]), int(found[2])


def teams_of(mode: str) -> Ints:
    return np.repeat([0, 1], team_sizes(mode))
