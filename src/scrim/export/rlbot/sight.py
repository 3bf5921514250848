"""One car's observation, in a match of any teams."""

from itertools import product

import numpy as np

from scrim.arrays import Array, Floats
from scrim.errors import UserError
from scrim.games.rocket.actions import Controller
from scrim.games.rocket.adapters.batch import RLGymBatch
from scrim.games.rocket.adapters.probing import guessed_actions
from scrim.games.rocket.field import BACK_WALL_Y, HITBOXES
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observer import Observer
from scrim.games.rocket.settings import RocketSettings
from scrim.games.rocket.state import CARS_AT, State
from scrim.games.rocket.vectors import norm
from scrim.games.spaces import ObservationSpace

RESPAWN_SECONDS = 3.0
ONE = np.ones(1, bool)  # of the matches


class _Mode:
    """The observer and the RLGym parts for teams of some sizes. It refuses those that won't do."""

    def __init__(
        self,
        settings: RocketSettings,
        controller: Controller,
        space: ObservationSpace,
        sizes: tuple[int, int],
    ) -> None:
        teams = np.repeat([0, 1], sizes)
        self.rlgym = RLGymBatch(settings, State.blank(1, teams))
        trial, self._observer = (
            Observer(settings, controller, get_batch) for get_batch in (None, lambda: self.rlgym)
        )
        trial.observation_space = self._observer.observation_space = space
        trial.try_out(teams)

    def begin(self, state: State) -> None:
        self._observer.reset(state, ONE)
        if not self._observer.is_rlgym:
            self.rlgym.begin(state, ONE)

    def observe(self, state: State) -> Floats:
        self.rlgym.follow(state)
        return self._observer.build(state)


class Sight:
    """Shows the observation the mode nearest to the real one, among those that it can describe."""

    def __init__(
        self, settings: RocketSettings, controller: Controller, space: ObservationSpace
    ) -> None:
        self._controller, self._hitbox = controller, HITBOXES.index(settings.hitbox)
        self._modes: dict[tuple[int, int], _Mode] = {}
        counts = range(MAX_TEAM_SIZE + 1)
        for sizes in product(counts, counts):
            if any(sizes) and settings.observation.fits(*sizes):
                try:
                    self._modes[sizes] = _Mode(settings, controller, space, sizes)
                except UserError:
                    if "{}v{}".format(*sizes) in settings.modes:
                        raise
        self._in_use: _Mode | None = None

    def restart(self) -> None:
        """Clears the observation's memory."""
        self._in_use = None

    def arrange(self, state: State, me: int) -> tuple[State, int]:
        """One match, whose cars may be in any order, in a mode that it knows; and `me`'s seat."""
        teams = state.teams.tolist()
        sizes, shown, seat = (teams.count(0), teams.count(1)), state, me
        if sizes not in self._modes or teams != [0] * sizes[0] + [1] * sizes[1]:
            sizes = self._nearest_mode(sizes, teams[me])
            shown, seat = _as_mode(state, me, sizes)
        shown.cars.hitbox = self._hitbox  # packets give a car's measures, and not its kind
        return shown, seat

    def observe(self, state: State, me: int) -> Floats:
        """What car `me` sees."""
        shown, seat = self.arrange(state, me)
        orange = int(shown.teams.sum())
        if (mode := self._modes[len(shown.teams) - orange, orange]) is not self._in_use:
            mode.begin(shown)
        self._in_use, self._shown, self._seat = mode, shown, seat
        return np.asarray(mode.observe(shown)[0, seat])

    def controls(self, action: Array) -> Floats:
        """(ticks, 8) from a batch of one action, for the car that was last observed."""
        space, meaning = self._controller.space, self._controller.controls
        if not (self._controller.parses and self._in_use):
            return meaning(action)
        held = self._shown.cars.controls[0]
        actions = guessed_actions(space, lambda: meaning(np.arange(space.outputs)), held)
        actions[self._seat] = action[0]
        return np.asarray(self._in_use.rlgym.parse(actions[None], ONE)[0][self._seat])

    def _nearest_mode(self, real: tuple[int, int], team: int) -> tuple[int, int]:
        def misfit(sizes: tuple[int, int]) -> tuple[bool, int, int]:
            spare = [room - cars for room, cars in zip(sizes, real, strict=True)]
            return not sizes[team], sum(map(abs, spare)), sum(spare)

        if not (sizes := min(self._modes, key=misfit))[team]:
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
