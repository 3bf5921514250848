"""Where the numbers of a smaller observation are in a larger one, so that a network can grow."""

import numpy as np

from scrim.arrays import Ints
from scrim.games.rocket.observations import Observation, OwnObservation
from scrim.games.rocket.observations.extended import MIRROR_SIGNS


def places(old: Observation, new: Observation, numbers: Ints) -> Ints:
    """Those of the new observation's `numbers` that the old one had, in its order.

    One that can gain cars has a `slot_size`. Its numbers are a head, a slot for each team-mate, a
    slot for each opponent, and any extension.
    """
    if old == new:
        return numbers
    if isinstance(new, OwnObservation) or (slot := getattr(new, "slot_size", None)) is None:
        raise ValueError(f"Scrim cannot tell where the numbers of {new.name} have moved")
    had, has = (getattr(own, "team_size", 1) for own in (old, new))
    old_tail, tail = (len(MIRROR_SIGNS) * getattr(own, "extended", False) for own in (old, new))
    end = len(numbers) - tail
    opponents = end - has * slot
    head_and_mates = numbers[: opponents - (has - had) * slot]
    return np.concatenate(
        [head_and_mates, numbers[opponents:][: had * slot], numbers[end:][:old_tail]]
    )
