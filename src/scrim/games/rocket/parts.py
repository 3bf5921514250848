"""Makes a batch's parts, whether they are built in or the user's own."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from scrim.arrays import Array
from scrim.games.rocket.state import State
from scrim.usercode.parts import Part, find

PartMaker: TypeAlias = Callable[[str, str, Mapping[str, Any], Mapping[str, Any]], Part]


def make_part(
    kind: str, name: str, built_in: Mapping[str, Any], options: Mapping[str, Any]
) -> Part:
    return Part(kind, name, find(name, built_in), options)


def per_car(part: Part, state: State, per_match_too: bool = False) -> Array:
    """(matches, cars) from a part, which cannot change the state that it is shown."""
    shape = (len(state), len(state.teams))
    result = part(state.read_only() if part.own else state)
    values = part.checked(result, state.data, shape, *[shape[:1]] * per_match_too)
    return np.broadcast_to(values[:, None], shape) if values.ndim == 1 else values
