"""One car's observation, in a match of any teams."""

from itertools import product

import numpy as np

from scrim.arrays import Floats
from scrim.errors import UserError
from scrim.games.rocket.actions import Controller
from scrim.games.rocket.field import BACK_WALL_Y
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import CARS_AT, State
from scrim.games.rocket.vectors import norm
from scrim.games.spaces import ObservationSpace

RESPAWN_SECONDS = 3.0


class Sight:
    """Shows the observation the mode nearest to the real one, among those that it can describe."""

    def __init__(
        self, settings: RocketSettings, controller: Controller, space: ObservationSpace
    ) -> None:
        self._observers: dict[tuple[int, int], Observer] = {}
        counts = range(MAX_TEAM_SIZE + 1)
        for sizes in product(counts, counts):
            if any(sizes) and settings.observation.fits(*sizes):
                observer = Observer(settings, controller)
                observer.observation_space = space
                try:
                    observer.try_out(np.repeat([0, 1], sizes))
                    self._observers[sizes] = observer
                except UserError:
                    if "{}v{}".format(*sizes) in settings.modes:
                        raise
        self._in_use: Observer | None = None

    def restart(self) -> None:
        """Clears the observation's memory."""
        self._in_use = None

    def observe(self, state: State, me: int) -> Floats:
        """What car `me` sees of one match, whose cars may be in any order."""
        teams = state.teams.tolist()
        sizes, shown, seat = (teams.count(0), teams.count(1)), state, me
        if sizes not in self._observers or teams != [0] * sizes[0] + [1] * sizes[1]:
            sizes = self._nearest_mode(sizes, teams[me])
            shown, seat = _as_mode(state, me, sizes)
        if (observer := self._observers[sizes]) is not self._in_use:
            observer.reset(shown, np.ones(1, bool))
            self._in_use = observer
        return np.asarray(observer.build(shown)[0, seat])

    def _nearest_mode(self, real: tuple[int, int], team: int) -> tuple[int, int]:
        def misfit(sizes: tuple[int, int]) -> tuple[bool, int, int]:
            spare = [room - cars for room, cars in zip(sizes, real, strict=True)]
            return not sizes[team], sum(map(abs, spare)), sum(spare)

        if not (sizes := min(self._observers, key=misfit))[team]:
            raise UserError("This policy's observation has no place for a car of this team.")
        return sizes


def _as_mode(state: State, me: int, sizes: tuple[int, int]) -> tuple[State, int]:
    """The cars nearest to `me`, blue's first, and the seat that `me` then has.

    A seat that is left over holds a car that stays demolished in its own goal.
    """
    shown = State.blank(1, np.repeat([0, 1], sizes))
    shown.data[:, :CARS_AT] = state.data[:, :CARS_AT]
    shown.cars.position[..., 1] = -BACK_WALL_Y * shown.attack
    shown.cars.respawn_time = RESPAWN_SECONDS
    gaps = norm(state.cars.position[0] - state.cars.position[0, me])
    gaps[me] = -1
    nearest, seat = gaps.argsort().tolist(), 0
    for team, first in enumerate((0, sizes[0])):
        kept = sorted([car for car in nearest if state.teams[car] == team][: sizes[team]])
        shown.cars.data[0, first : first + len(kept)] = state.cars.data[0, kept]
        if me in kept:
            seat = first + kept.index(me)
    return shown, seat
