"""Scrim's own observation: the world from the driver's seat.

A network that is told where the ball is relative to its own nose need not first learn to rotate
vectors, which is most of what the early steps on `DefaultObs` are spent on.
"""

from collections.abc import Iterator
from functools import cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scrim.arrays import Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.modes import MAX_TEAM_SIZE
from scrim.games.rocket.observations.extended import MIRROR_SIGNS, extension
from scrim.games.rocket.observations.seats import (
    IN_CAR_FRAME,
    IN_TEAM_FRAME,
    NUMBER,
    Entry,
    Seats,
    direction,
    length,
)
from scrim.games.rocket.state import TEAM_PADS, Cars, State
from scrim.games.rocket.vectors import norm
from scrim.games.spaces import Reflection
from scrim.settings import Settings, Whole

LENGTH = 2300.0
SPEED = 1500.0
NEAR = 300.0  # the offset to the ball is given again at this scale, for the moment of the touch
LEAD_SECONDS = 0.2  # in the race to the ball, where a car is heading counts too
AWAY = 1e5  # uu, for a car that is demolished
POSITION_AT = 24
PADS_AT = 52
OWN_SIZE = 58
OTHER_SIZE = 21
EMPTY_SLOT = np.zeros((OTHER_SIZE, 1, 1), np.float32)
GOAL = field.ORANGE_GOAL[:, None, None]
LARGE_PADS = TEAM_PADS[:, field.LARGE_PADS].T  # (6, teams): in the order that each team sees them


class RelativeObservation(Settings):
    name: Literal["relative"] = "relative"
    """"relative" is in the car's own frame, and learns fastest. There are also "default" (RLGym's
    DefaultObs), "entities", "rlgym1_default", "rlgym1_advanced", "rlgym1_padded" and "module:name".
    """
    team_size: Annotated[Whole, Field(ge=1, le=MAX_TEAM_SIZE)] = 1
    """Cars a side to describe, nearest first. Left out, it fits game.modes."""
    order: Literal["car", "ball"] = "car"
    """What "nearest" means in a team game: to the "car" itself, or to the "ball". With "ball", the
    opponent that a bot knows from 1v1 is the one that it will have to challenge."""
    mirror: bool = False
    """Whether the networks see one half of the field as the mirror image of the other, and so learn
    each play once. A network that has it cannot go without."""
    extended: bool = False
    """Whether it also has the ball's predicted path, the nearest pads, the own goal, the race to
    the ball and the jump timers."""

    @property
    def slot_size(self) -> int:
        return OTHER_SIZE

    @property
    def size(self) -> int:
        return OWN_SIZE + (2 * self.team_size - 1) * OTHER_SIZE + len(MIRROR_SIGNS) * self.extended

    def fits(self, blue: int, orange: int) -> bool:
        return True  # the farthest cars are left out

    @property
    def reflection(self) -> Reflection:
        local, spin, on_field = [1, -1, 1], [-1, 1, -1], [-1, 1, 1]
        own = [*local * 5, *spin, *local * 2, *on_field * 6, 1, 1, -1, *[1] * 13]
        other = [*local * 3, *on_field * 3, 1, 1, 1]
        pads = field.PAD_POSITIONS[field.LARGE_PADS]
        twins = norm(pads[:, None] * on_field - pads).argmin(axis=1)
        order = [*range(PADS_AT), *(PADS_AT + twins).tolist()]
        signs = own + other * (2 * self.team_size - 1) + MIRROR_SIGNS * self.extended
        return Reflection.of(order, signs)

    def build(self, state: State) -> Floats:
        """(matches, cars, size)"""
        seats = Seats(state)
        ranks, empty = _slots(seats.teams, self.team_size)
        entries = [*_own_car(seats), *_other_cars(seats, ranks, self.order)]
        result = seats.observation(entries + extension(seats) if self.extended else entries)
        for car, slot in empty:
            result[:, car, OWN_SIZE + slot * OTHER_SIZE :][:, :OTHER_SIZE] = 0
        return result


def _own_car(seats: Seats) -> list[Entry]:
    cars, to_ball, toward = seats.cars, seats.to_ball, seats.toward_ball
    goal, distance = GOAL * seats.team_frame, np.maximum(seats.ball_distance, 1)
    close_up = to_ball * (np.minimum(2 * NEAR / distance, 2) / np.maximum(distance, NEAR))
    return [
        (toward, IN_CAR_FRAME, 1),
        (to_ball, IN_CAR_FRAME, LENGTH),
        (close_up, IN_CAR_FRAME, 1),
        (seats.ball_velocity - seats.velocity, IN_CAR_FRAME, SPEED),
        (seats.velocity, IN_CAR_FRAME, SPEED),
        (cars.spin.T, IN_CAR_FRAME, field.CAR_MAX_SPIN),
        (direction(goal - seats.position), IN_CAR_FRAME, 1),
        (direction(goal - seats.ball_position), IN_CAR_FRAME, 1),
        (seats.position, IN_TEAM_FRAME, LENGTH),
        (cars.forward.T, IN_TEAM_FRAME, 1),
        (cars.up.T, IN_TEAM_FRAME, 1),
        (seats.ball_position, IN_TEAM_FRAME, LENGTH),
        (seats.ball_velocity, IN_TEAM_FRAME, SPEED),
        (toward, IN_TEAM_FRAME, 1),
        (seats.ball_distance, NUMBER, LENGTH),
        (np.tanh(seats.ball_position[2] / 400), NUMBER, 1),
        (cars.right.T[2], NUMBER, 1),
        (cars.boost.T, NUMBER, 100),
        (cars.on_ground.T, NUMBER, 1),
        (cars.has_flip.T, NUMBER, 1),
        (cars.holding_jump.T, NUMBER, 1),
        (cars.is_flipping.T, NUMBER, 1),
        (cars.handbrake.T, NUMBER, 1),
        (cars.demolished.T, NUMBER, 1),
        (seats.state.pads.T[LARGE_PADS.take(seats.state.teams, axis=1)], NUMBER, 10),
    ]


def _other_cars(seats: Seats, ranks: list[Ints | None], nearest: str) -> Iterator[Entry]:
    everyone, teams = seats.cars.data.T, seats.state.teams
    if len(teams) > 2:
        # Each car's team-mates by distance, then its opponents by distance, and itself last.
        gaps = _from_the_ball(seats)[:, None] if nearest == "ball" else _from_each_other(seats)
        groups = (teams[:, None] != teams) + 2 * np.eye(len(teams))
        order = (gaps + 1e6 * groups[..., None]).argsort(axis=0, kind="stable")
    for rank in ranks:
        if rank is None:
            yield EMPTY_SLOT, NUMBER, 1
            continue
        other = Cars(
            seats.of_cars(everyone, order[rank, np.arange(len(teams))]).T
            if len(teams) > 2
            else everyone[:, ::-1].T
        )
        position, velocity = other.position.T, other.velocity.T
        yield from [
            (position - seats.position, IN_CAR_FRAME, LENGTH),
            (velocity - seats.velocity, IN_CAR_FRAME, SPEED),
            (other.forward.T, IN_CAR_FRAME, 1),
            (position, IN_TEAM_FRAME, LENGTH),
            (velocity, IN_TEAM_FRAME, SPEED),
            (seats.ball_position - position, IN_TEAM_FRAME, LENGTH),
            (other.boost.T, NUMBER, 100),
            (other.on_ground.T, NUMBER, 1),
            (~other.demolished.T, NUMBER, 1),
        ]


def _from_each_other(seats: Seats) -> Floats:
    return length(seats.position[:, :, None] - seats.position[:, None])


def _from_the_ball(seats: Seats) -> Floats:
    soon = seats.to_ball + LEAD_SECONDS * (seats.ball_velocity - seats.velocity)
    return length(soon) + np.float32(AWAY) * seats.cars.demolished.T


@cache
def _slots(teams: tuple[int, ...], team_size: int) -> tuple[list[Ints | None], list[list[int]]]:
    """For each slot, team-mates' first: (cars,) where each car's occupant of it comes in that car's
    order of the others, or None if no car has one. Then the [car, slot] left empty in the rest."""
    mates = np.array([teams.count(team) - 1 for team in teams])
    ranks = [np.where(nth < mates, nth, -1) for nth in range(team_size - 1)]
    ranks += [np.where(mates + nth < len(teams) - 1, mates + nth, -1) for nth in range(team_size)]
    empty = np.transpose(ranks) < 0
    unused = empty.all(axis=0)
    used = [None if gone else rank for gone, rank in zip(unused, ranks, strict=True)]
    return used, np.argwhere(empty & ~unused).tolist()
