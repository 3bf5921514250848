"""RLGym's state mutators and state setters, as starts."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from scrim.games.rocket.adapters.batch import RLGymMatch
from scrim.games.rocket.adapters.origins import Origin
from scrim.games.rocket.adapters.states import from_rlgym, to_rlgym
from scrim.games.rocket.adapters.states1 import from_wrapper, library
from scrim.games.rocket.starts.kickoff import kickoff
from scrim.games.rocket.state import State

TRIES = 200  # for a mutator that draws the teams' sizes to draw those of the mode


class RLGymStart:
    """Runs when its match begins, so that what it leaves in `shared_info` is that episode's."""

    def __init__(self, origin: Origin, before_start: Callable[[int | None], RLGymMatch]) -> None:
        self._origin, self._before_start = origin, before_start
        self._makes_cars: bool | None = None

    def __call__(self, state: State, rng: np.random.Generator, match: int | None) -> None:
        """Fills in a state of one match."""
        own = self._before_start(match)
        part, before = own.part(self._origin), dict(own.shared)
        if self._origin.version == 1:
            part.reset(wrapper := _wrapper_for(part, state.teams.tolist()))
            from_wrapper(wrapper, state)
        else:
            from_rlgym(self._mutated(part, own, state), state, 0)
        own.placed = {k: v for k, v in own.shared.items() if k not in before or v is not before[k]}
        if not state.cars.position[..., :2].any() and len(state.teams) > 1:
            kickoff(state, rng)  # it only set the ball or the rules

    def _mutated(self, mutator: Any, own: RLGymMatch, state: State) -> Any:
        if self._makes_cars is None:
            self._makes_cars = self._brings_its_own_cars(state)
        if not self._makes_cars:
            mutator.apply(theirs := to_rlgym(state)[0], own.shared)
            return theirs
        wanted, made = _mode(state.teams.tolist()), set()
        for _ in range(TRIES):
            unchanged = {key: copy.copy(value) for key, value in own.shared.items()}
            mutator.apply(theirs := _without_cars(state), own.shared)
            if (mode := _mode([car.team_num for car in theirs.cars.values()])) == wanted:
                return theirs
            made.add(mode)
            own.shared = unchanged
        raise ValueError(
            f"it makes the cars of {' or '.join(sorted(made))}, and game.modes asks for {wanted}. "
            "Change game.modes, or leave out the mutator that sets the teams' sizes"
        )

    def _brings_its_own_cars(self, state: State) -> bool:
        trial = self._before_start(None)
        try:
            trial.part(self._origin).apply(theirs := _without_cars(state), trial.shared)
        except Exception:  # it needs cars, or has a fault that it will show again
            return bool(theirs.cars)
        return bool(theirs.cars)


def _wrapper_for(setter: Any, teams: list[int]) -> Any:
    """The setter's own, since it may choose its start there. `game.modes` decides the teams."""
    api, blue, orange = library("state_setters"), teams.count(0), teams.count(1)
    if type(setter).build_wrapper is not api.StateSetter.build_wrapper:
        for _ in range(TRIES):
            wrapper = setter.build_wrapper(max(blue, orange), orange > 0)
            if sorted(car.team_num for car in wrapper.cars) == teams:
                return wrapper
    return api.StateWrapper(blue, orange)


def _without_cars(state: State) -> Any:
    (theirs,) = to_rlgym(state)
    theirs.cars = {}
    return theirs


def _mode(teams: list[int]) -> str:
    return f"{teams.count(0)}v{teams.count(1)}"
