"""The state as rewards and statistics read it, with the measures that several of them need."""

from collections.abc import Callable
from functools import cached_property, wraps

import numpy as np

from scrim.arrays import Flags, Floats
from scrim.games.rocket.state import Cars, PerCar, State
from scrim.games.rocket.vectors import norm


class StateSnapshot(State):
    """A copy that does not change, so that what follows from it is worked out once.

    Its matches lie side by side in memory. NumPy then runs along them, which is several times as
    fast as along the three numbers of a vector.
    """

    def __init__(self, state: State, previous: "StateSnapshot | None" = None) -> None:
        super().__init__(np.array(state.data, order="F"), state.teams, previous)
        self.cars = Cars(np.asfortranarray(self.cars.data))
        self.measures: dict[Callable[[State], PerCar], PerCar] = {}
        if previous is not None:
            previous._previous = None  # or each would hold on to all before it
            previous.over = previous.ended = self.over

    @cached_property
    def to_ball(self) -> Floats:
        return super().to_ball

    def restart(self, state: State, which: Flags) -> None:
        """Takes these matches from `state`, to serve as the `previous` of their first step."""
        self.data[which], self.cars.data[which] = state.data[which], state.cars.data[which]
        self.measures.clear()
        for name in ("to_ball", "touched", "bumped"):
            vars(self).pop(name, None)


def once_a_step(measure: Callable[[State], PerCar]) -> Callable[[State], PerCar]:
    """For a function of the state that several terms call. They must not write to its result."""

    @wraps(measure)
    def remembered(state: State) -> PerCar:
        if not isinstance(state, StateSnapshot):
            return measure(state)
        if measure not in state.measures:
            state.measures[measure] = measure(state)
        return state.measures[measure]

    return remembered


@once_a_step
def ball_distance(state: State) -> PerCar:
    return norm(state.to_ball)


@once_a_step
def car_speed(state: State) -> PerCar:
    return norm(state.cars.velocity)
