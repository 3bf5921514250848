"""Makes a batch's parts, whether they are built in, the user's own, or stock RLGym."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scrim.arrays import Array
from scrim.games.rocket.adapters.matches import Follower
from scrim.games.rocket.adapters.origins import origin_of
from scrim.games.rocket.adapters.parts import StockPart
from scrim.games.rocket.state import State
from scrim.usercode.parts import Part, find


def make_part(
    kind: str,
    name: str,
    built_in: Mapping[str, Any],
    options: Mapping[str, Any],
    follower: Follower | None = None,
) -> Part:
    """A reward, a statistic or an ending of RLGym's needs the `follower` of its batch."""
    if follower and (origin := origin_of(kind, name, options)):
        return Part(kind, name, StockPart, {"origin": origin, "follower": follower})
    return Part(kind, name, find(name, built_in), options)


def per_car(part: Part, state: State, per_match_too: bool = False) -> Array:
    """(matches, cars) from a part, which cannot change the state that it is shown."""
    shape = (len(state), len(state.teams))
    result = part(state.read_only() if part.own else state)
    values = part.checked(result, state.data, shape, *[shape[:1]] * per_match_too)
    return np.broadcast_to(values[:, None], shape) if values.ndim == 1 else values
