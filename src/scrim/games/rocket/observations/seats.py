"""Builds an observation from a list of entries, in few NumPy calls.

A small batch pays for each call, and a large one for each short last axis. So arrays here are
transposed: a number is (cars, matches), and a vector is (3, cars, matches). Entries are given in
the world's frame and units, and are all turned and scaled at once.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import TypeAlias

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.rocket.state import TEAM_FRAMES, Cars, State

MOTION = 35  # the first of a car's numbers, up to its counts of events, are all that is seen


class Frame(IntEnum):
    """How an entry is turned."""

    NONE = 0  # a number, or several
    CAR = 1  # vectors, to be given as forward, right and up of the car
    TEAM = 2  # vectors, to be given on the field as the car's team sees it, attacking +y


NUMBER, IN_CAR_FRAME, IN_TEAM_FRAME = Frame
Entry: TypeAlias = tuple[Array, Frame, float]  # values, their frame, and what to divide them by


class Seats:
    """What several entries need of a state, transposed."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.teams: tuple[int, ...] = tuple(state.teams.tolist())
        self.cars = Cars(np.asfortranarray(state.cars.data[..., :MOTION]))  # `.T` is contiguous
        self.position, self.velocity = self.cars.position.T, self.cars.velocity.T
        ball = state.data[:, :6].T[:, None].repeat(len(self.teams), axis=1)
        self.ball_position, self.ball_velocity = ball[:3], ball[3:]
        self.to_ball = self.ball_position - self.position
        self.ball_distance = length(self.to_ball)
        self.toward_ball = self.to_ball / np.maximum(self.ball_distance, 1)
        self.team_frame = state.team_frame.T[..., None]

    def of_cars(self, values: Array, chosen: Ints) -> Array:
        """From (..., cars, matches) values, those of the (cars, matches) `chosen` cars."""
        count = values.shape[-1]
        return values.reshape(*values.shape[:-2], -1).take(chosen * count + np.arange(count), -1)

    def observation(self, entries: Sequence[Entry]) -> Floats:
        """(matches, cars, size): the entries end to end."""
        arrays, frames, units = zip(*entries, strict=True)
        shapes = tuple([array.shape[:-2] for array in arrays])
        spans, local, factors = _layout(shapes, frames, units, self.teams)
        rows = np.empty((len(factors), *self.ball_distance.shape), np.float32)
        for span, array in zip(spans, arrays, strict=True):
            rows[span] = array
        rows[local] = np.einsum("jicm,vjcm->vicm", self.cars.axes.T, rows.take(local, axis=0))
        rows *= factors
        return rows.T


def length(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.add.reduce(vectors * vectors))
    return lengths


def direction(vectors: Floats) -> Floats:
    directions: Floats = vectors / np.maximum(length(vectors), 1e-6)
    return directions


@cache
def _layout(
    shapes: tuple[tuple[int, ...], ...],
    frames: tuple[Frame, ...],
    units: tuple[float, ...],
    teams: tuple[int, ...],
) -> tuple[list[slice], Ints, Floats]:
    """Each entry's rows; the (vectors, 3) rows to turn; and (size, cars, 1) factors for all."""
    sizes = [shape[0] if shape else 1 for shape in shapes]
    ends = np.cumsum(sizes).tolist()
    local, on_field = (
        np.flatnonzero(np.repeat(frames, sizes) == frame).reshape(-1, 3)
        for frame in (Frame.CAR, Frame.TEAM)
    )
    factors = np.ones((ends[-1], len(teams))) / np.repeat(units, sizes)[:, None]
    factors[on_field] *= TEAM_FRAMES[list(teams)].T
    spans = [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]
    return spans, local, factors[..., None].astype(np.float32)
