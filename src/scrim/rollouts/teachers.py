"""Teachers look at a learner's seats, each with its own observation, and say what they would do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch

from scrim.arrays import Array, Floats, Ints
from scrim.errors import UserError
from scrim.games.protocol import Game, Matches
from scrim.games.spaces import MAX_CHOICES, Actions
from scrim.models.probabilities import advice_from, advice_to_take
from scrim.players.loaded import Entrant


@runtime_checkable
class Adviser(Protocol):
    """A player that has action probabilities."""

    @property
    def actions(self) -> Actions: ...

    def outputs(self, matches: Any, seats: Ints) -> Floats:
        """As an actor's."""

    def meanings(self, actions: Array) -> Floats:
        """As `Game.meanings`."""


class Teacher:
    """Gives advice in the student's actions. Where those differ, each stands for the nearest."""

    def __init__(self, adviser: Adviser, student: Game[Any]) -> None:
        self._adviser = adviser
        self._student = student
        theirs, ours = _samples(adviser.actions), _samples(student.actions)
        self._own = ours, student.meanings(ours)
        meanings = adviser.meanings(theirs)
        self._alike = adviser.actions == student.actions and np.array_equal(meanings, self._own[1])
        if not self._alike and max(len(theirs), len(ours)) > MAX_CHOICES:
            raise UserError("its actions and the student's are too many to match with each other.")
        self._table = None if self._alike or adviser.actions.floats else self._nearest(meanings)

    @classmethod
    def of(cls, loaded: Entrant, student: Game[Any]) -> "Teacher":
        if not isinstance(player := loaded.player(student, 0.0, seed=0), Adviser):
            raise UserError("it has no action probabilities, as a policy, necto and nexto have.")
        return cls(player, student)

    def advise(self, matches: Matches, seats: Ints) -> Floats:
        space = self._adviser.actions
        advice = advice_from(space, torch.tensor(self._adviser.outputs(matches, seats)))
        if self._alike:
            return advice
        if self._table is None:
            return self._nearest(self._adviser.meanings(advice[:, : space.floats]))
        joint = np.ones((len(seats), 1), np.float32)
        for axis in space.axes(advice):
            joint = (joint[:, :, None] * axis[:, None]).reshape(len(seats), -1)
        return joint @ self._table

    def _nearest(self, meanings: Floats) -> Floats:
        space, (actions, own) = self._student.actions, self._own
        if space.floats:
            return advice_to_take(space, meanings)
        gaps = (own**2).sum(axis=1) - 2 * meanings @ own.T  # squared, less a constant
        return advice_to_take(space, actions[gaps.argmin(axis=1)])


def _samples(space: Actions) -> Array:
    """Every action in order, or one more than the limit; of floats, each axis alone."""
    if space.floats:
        return np.eye(space.floats, dtype=np.float32)
    numbers = np.arange(min(math.prod(space.choices), MAX_CHOICES + 1))
    axes = []
    for size in reversed(space.choices):
        numbers, axis = np.divmod(numbers, size)
        axes.append(axis)
    return np.reshape(np.stack(axes[::-1], axis=1), (-1, *space.shape))


@dataclass
class Lesson:
    """The weighted sum of KLs to several teachers has the gradient of one KL, to their mean."""

    teachers: Sequence[tuple[Teacher, float]]
    share: float  # of the steps

    def advise(self, matches: Matches, seats: Ints) -> Floats:
        advice = sum(weight * teacher.advise(matches, seats) for teacher, weight in self.teachers)
        return np.asarray(advice / sum(weight for _, weight in self.teachers), np.float32)
