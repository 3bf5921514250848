"""Teachers look at a learner's seats, each with its own observation, and say what they would do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.errors import UserError
from scrim.games.protocol import Game, Matches, Rewindable
from scrim.games.spaces import MAX_CHOICES, ActionSpace
from scrim.players.loaded import LoadedPlayer
from scrim.search.planner import Actor


@runtime_checkable
class TeacherPolicy(Actor, Protocol):
    """A player that has action probabilities."""

    @property
    def action_delay(self) -> int: ...


class Teacher:
    """Speaks in the student's actions. Where those differ, each stands for the nearest."""

    def __init__(self, teacher_policy: TeacherPolicy, student: Game[Any]) -> None:
        self._teacher_policy = teacher_policy
        self._student = student
        # A slower teacher answers a state with an action for later. So it is shown the state from
        # which its action would take hold at the same tick as the student's.
        lag = teacher_policy.action_delay - student.action_delay
        self._lag = min(lag, student.tick_skip - 1)
        theirs, ours = _samples(teacher_policy.actions), _samples(student.actions)
        self._own = ours, student.meanings(ours)
        meanings = teacher_policy.meanings(theirs)
        self._alike = teacher_policy.actions == student.actions and np.array_equal(
            meanings, self._own[1]
        )
        if not self._alike and max(len(theirs), len(ours)) > MAX_CHOICES:
            raise UserError("its actions and the student's are too many to match with each other.")
        self._table = (
            None if self._alike or teacher_policy.actions.floats else self._nearest(meanings)
        )

    @classmethod
    def of(cls, loaded: LoadedPlayer, student: Game[Any]) -> "Teacher":
        if not isinstance(player := loaded.player(student, 0.0, seed=0), TeacherPolicy):
            raise UserError("it has no action probabilities, as a policy or nexto has.")
        return cls(player, student)

    def probabilities(self, matches: Matches, seats: Ints) -> Floats:
        space = self._teacher_policy.actions
        if self._lag > 0:
            matches = cast(Rewindable, matches).earlier(self._lag, self._student.tick_skip)
        teacher_probs = space.probabilities(self._teacher_policy.outputs(matches, seats))
        if self._alike:
            return teacher_probs
        if self._table is None:
            return self._nearest(self._teacher_policy.meanings(teacher_probs[:, : space.floats]))
        joint = np.ones((len(seats), 1), np.float32)
        for axis in space.axes(teacher_probs):
            joint = (joint[:, :, None] * axis[:, None]).reshape(len(seats), -1)
        return joint @ self._table

    def _nearest(self, meanings: Floats) -> Floats:
        space, (actions, own) = self._student.actions, self._own
        if space.floats:
            return space.certain(meanings)
        gaps = (own**2).sum(axis=1) - 2 * meanings @ own.T  # squared, less a constant
        return space.certain(actions[gaps.argmin(axis=1)])


def _samples(space: ActionSpace) -> Array:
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
class TeacherMixture:
    """The weighted sum of KLs to several teachers has the gradient of one KL, to their mean."""

    teachers: Sequence[tuple[Teacher, float]]
    share: float  # of the steps

    def probabilities(self, matches: Matches, seats: Ints) -> Floats:
        teacher_probs = sum(
            weight * teacher.probabilities(matches, seats) for teacher, weight in self.teachers
        )
        return np.asarray(teacher_probs / sum(weight for _, weight in self.teachers), np.float32)
