"""The box score: what each side did in some matches."""

import numpy as np

from scrim.arrays import Flags
from scrim.games.rocket.field import TICKS_PER_SECOND
from scrim.games.rocket.matches import RocketMatches
from scrim.games.rocket.shots import shots_and_saves, touched_in_the_air
from scrim.games.rocket.state import State
from scrim.games.rocket.vectors import norm

COUNTS = ("shots", "saves", "touches", "air_touches", "demolitions", "flips")  # a side's totals
MEANS = ("speed", "boost", "empty_tank", "on_ground")  # over its cars, while not demolished
EMPTY = 1.0  # of a tank of 100
HIGH_Z = 500  # of the ball's centre


class RocketBoxScore:
    def __init__(self) -> None:
        self._counts = np.zeros((len(COUNTS), 2))
        self._sums = np.zeros((len(MEANS), 2))
        self._car_ticks = np.zeros(2)
        self._ticks = 0

    def follow(self, matches: RocketMatches, firsts: Flags) -> None:
        sides = np.stack([firsts, ~firsts], axis=-1)  # (matches, cars, 2)
        lasting = np.zeros((3, *firsts.shape), bool)  # shots and touches of the step before

        def add(state: State, ticks: int, playing: Flags) -> None:
            cars, before = state.cars, state.previous.cars
            shots, saves = shots_and_saves(state)
            in_the_air = touched_in_the_air(state, HIGH_Z)
            counts = [
                shots & ~lasting[0],  # a touch that lasts for several steps counts once
                saves,
                state.touched & ~lasting[1],
                in_the_air & ~lasting[2],
                cars.demolitions - before.demolitions,
                cars.has_flipped > before.has_flipped,
            ]
            lasting[:] = shots, state.touched, in_the_air
            means = [norm(cars.velocity), cars.boost, cars.boost < EMPTY, cars.on_ground]
            seats = sides & playing[:, None, None]
            time = (seats & ~cars.demolished[..., None]) * float(ticks)
            self._counts += np.tensordot(np.array(counts), seats)
            self._sums += np.tensordot(np.array(means), time)
            self._car_ticks += time.sum(axis=(0, 1))
            self._ticks += ticks * int(playing.sum())

        matches.listeners.append(add)

    def summary(self) -> list[dict[str, float]]:
        means = (self._sums / np.maximum(self._car_ticks, 1)).round(3)
        car_minutes = np.maximum(self._car_ticks, 1) / TICKS_PER_SECOND / 60
        air_rates = (self._counts[COUNTS.index("air_touches")] / car_minutes).round(3)
        return [
            dict(zip(COUNTS, self._counts[:, side].astype(int).tolist(), strict=True))
            | dict(zip(MEANS, means[:, side].tolist(), strict=True))
            | {"air_touches_per_minute": float(air_rates[side])}
            | {"seconds": round(self._ticks / TICKS_PER_SECOND, 1)}
            for side in (0, 1)
        ]
