"""Action tables: each row is throttle, steer, pitch, yaw, roll, jump, boost and handbrake."""

from collections.abc import Callable
from functools import cache

import numpy as np
from rlgym.rocket_league.action_parsers import LookupTableAction

from scrim.base.arrays import Floats


@cache
def table_90() -> Floats:
    """RLGym's lookup table, in its order."""
    return np.array(LookupTableAction.make_lookup_table(), np.float32)


TABLES: dict[str, Callable[[], Floats]] = {"table90": table_90}
