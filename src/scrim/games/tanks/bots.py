"""Scripted players: functions from (seats, 52) vector observations to (seats, 5) actions."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from scrim.arrays import Flags, Floats, Ints
from scrim.errors import UserError
from scrim.games.protocol import Bot
from scrim.games.tanks.matches import TankMatches
from scrim.games.tanks.observations import VECTOR_SIZE, vectors
from scrim.games.tanks.rules import ACTION_SIZE, TICK_SKIP
from scrim.usercode.imports import user_code_errors
from scrim.usercode.script import Script

Rule: TypeAlias = Callable[[Floats], Floats]


class Scripted:
    tick_skip = TICK_SKIP

    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def act(self, matches: TankMatches, seats: Ints) -> None:
        matches.control(seats, self._rule(_seen(matches)[seats]))


def _seen(matches: TankMatches) -> Floats:
    return vectors(matches.state).reshape(-1, VECTOR_SIZE)


def idle(seen: Floats) -> Floats:
    """Does nothing."""
    return np.zeros((len(seen), ACTION_SIZE), np.float32)


def random(seed: int) -> Rule:
    """Draws each of the five floats evenly."""
    rng = np.random.default_rng(seed)
    return lambda seen: rng.uniform(-1, 1, (len(seen), ACTION_SIZE))


def aimer(seen: Floats) -> Floats:
    """Stands, turns on its enemy and fires. It is a yardstick, so it must never change."""
    own, enemy = np.split(seen, 2, axis=1)
    toward = enemy[:, :2] - own[:, :2]
    actions = idle(seen)
    actions[:, 2:4] = toward / np.linalg.norm(toward, axis=1, keepdims=True)
    actions[:, 4] = 1
    return actions


class OwnBot:
    """The user's script, checked at every call. One with a memory always sees every seat."""

    tick_skip = TICK_SKIP

    def __init__(self, reference: str) -> None:
        self._script = Script(reference)

    def reset(self, matches: TankMatches, which: Flags) -> None:
        if self._script.remembers:
            self._script.reset(matches, _seen(matches), which.repeat(len(matches.teams)))

    def act(self, matches: TankMatches, seats: Ints) -> None:
        if self._script.remembers:
            matches.control(seats, self._checked(_seen(matches))[seats])
        else:
            matches.control(seats, self._checked(_seen(matches)[seats]))

    def _checked(self, seen: Floats) -> Floats:
        reference = self._script.reference
        with user_code_errors(reference):
            actions = np.asarray(self._script.instance(seen), np.float32)
        if actions.shape != (len(seen), ACTION_SIZE):
            raise UserError(
                f"{reference} must give actions of shape (seats, {ACTION_SIZE}), here "
                f"{(len(seen), ACTION_SIZE)}, but gave {actions.shape}."
            )
        if not np.isfinite(actions).all():
            raise UserError(f"{reference} gave actions that are NaN or infinite.")
        return actions


BOTS: dict[str, Bot[TankMatches]] = {
    "idle": Bot(lambda weights, seed: Scripted(idle)),
    "random": Bot(lambda weights, seed: Scripted(random(seed))),
    "aimer": Bot(lambda weights, seed: Scripted(aimer)),
}
