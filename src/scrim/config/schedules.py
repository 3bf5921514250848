"""Puts every schedule, and every stage that waits for steps, on the clock of the run.

A run counts its own steps from 0, and the bot that it starts from has an age. What the bot
inherits is advanced to where the bot stands, so that nothing else needs to know of two clocks.
"""

import contextlib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, Self, TypeAlias

from pydantic import BaseModel

from scrim.config import loading
from scrim.config.stages import Condition
from scrim.config.tables import KeyPath, Table, leaves, patched
from scrim.config.writing import as_value
from scrim.errors import UserError
from scrim.settings import AGE, RUN_STEPS, as_key, schedule, value_at

Timed: TypeAlias = str | list[tuple[int, float]]  # a stage's "steps > N", or a schedule's points

# A first step this close to a bot's age may well have been meant as an age.
NEAR_AGE, LEAST_AGE = (0.9, 1.5), 1_000_000


class Followed(NamedTuple):
    """A schedule as it was written, and how far into it the bot was when the run began."""

    path: KeyPath
    written: Timed
    steps: int


class Clock(BaseModel, frozen=True):
    age: int = 0  # of the bot, when the run began
    followed: list[Followed] = []
    continued: list[KeyPath] = []  # where the user last wrote a schedule that goes on
    reset: bool = False  # whether the user's schedules begin again. Those in `ppo` never do

    def read(self, table: Table, source: str) -> tuple[Table, Self]:
        """What the user wrote, in the run's steps; and a clock that remembers those schedules."""
        values, followed = {}, list(self.followed)
        written_now = leaves(table, whole_parts=False)
        continued = [path for path in self.continued if path not in written_now]
        for path, clock, written in timed(table):
            steps = {AGE: self.age, RUN_STEPS: 0}.get(clock, self._steps_into(path, written))
            if steps is None:
                self._require_one_meaning(path, written, source)
            if clock or steps:
                values[path] = advanced(written, steps or 0, path)
            if steps and not clock:
                continued.append(path)
            if not clock and (entry := Followed(path, written, steps or 0)) not in followed:
                followed.append(entry)
        memory = {"followed": followed, "continued": sorted(continued)}
        return patched(table, values), self.model_copy(update=memory)

    def read_tags(self, table: Table) -> Table:
        """For settings that are in the run's steps already, except where they name the age."""
        found = ((path, written) for path, clock, written in timed(table) if clock == AGE)
        return patched(table, {path: advanced(own, self.age, path) for path, own in found})

    def after(self, steps: int) -> list[Followed]:
        """For a run that starts from this one's bot."""
        return [own._replace(steps=own.steps + steps) for own in self.followed]

    def _steps_into(self, path: KeyPath, written: Timed) -> int | None:
        """For a schedule that the bot has followed, or a copy of a preset's. None for a new one."""
        for known in self.followed:
            if known[:2] == (path, written):
                return known.steps
        copied = (path, written) in _of_presets() and (path[0] == "ppo" or not self.reset)
        return self.age if copied else None

    def _require_one_meaning(self, path: KeyPath, written: Timed, source: str) -> None:
        alike = [f.steps for f in self.followed if f.path == path and _alike(f.written, written)]
        low, high = (share * self.age for share in NEAR_AGE)
        first = Condition.parse(written).mark if isinstance(written, str) else written[0][0]
        low = self.age + 1 if isinstance(written, str) else low
        if self.reset:
            return
        if steps := max(alike, default=0):
            doubt = f"it is much like one that the bot has followed for {steps:,} steps"
        elif self.age >= LEAST_AGE and low <= first <= high:
            steps, doubt = self.age, f"its steps are near the bot's age, {self.age:,}"
        else:
            return
        later = advanced(written, steps, path)
        onward = _spelled(written, AGE) if steps == self.age else _spelled(later, RUN_STEPS)
        raise UserError(
            f"{source}: {'.'.join(path)} can be read in two ways, as {doubt}.\n"
            f"  To count from this run's start, write {_spelled(written, RUN_STEPS)}\n"
            f"  To go on from where the bot is, write {onward}"
        )


def timed(table: Table) -> Iterator[tuple[KeyPath, str, Timed]]:
    """Each schedule, with the clock that it names if any. Checking the settings names a bad one."""
    for path, value in leaves(table, whole_parts=False).items():
        with contextlib.suppress(ValueError):
            if path[:1] + path[2:] == ("stages", "when") and isinstance(value, str):
                if (condition := Condition.parse(value)).metric.lower() == "steps":
                    mark = f"steps {condition.comparison} {round(condition.mark)}"
                    yield path, condition.clock, mark
            elif isinstance(value, list) and _takes_a_schedule(path):
                points: Any = schedule(value)
                yield path, as_key(value[0]) if isinstance(value[0], str) else "", points


def schedules_in(table: Table, steps: int) -> list[Followed]:
    return [Followed(path, written, steps) for path, _, written in timed(table)]


def all_advanced(table: Table, steps: int) -> Table:
    """The settings for a run whose step 0 is this step of theirs."""
    found = timed(table) if steps else ()
    return patched(table, {path: advanced(written, steps, path) for path, _, written in found})


def advanced(written: Timed, steps: int, path: KeyPath) -> Any:
    if isinstance(written, str):
        condition = Condition.parse(written)
        return f"steps {condition.comparison} {max(round(condition.mark) - steps, 0)}"
    now = value_at(written, steps)
    now = round(now) if path[-1].endswith("_steps") else float(f"{now:.7g}")
    later = [[step - steps, level] for step, level in written if step > steps]
    if not later:
        return now
    return later if len(later) == len(written) else [[0, now], *later]


@cache
def _of_presets() -> list[tuple[KeyPath, Timed]]:
    return [own[:2] for name in loading.PRESETS for own in schedules_in(loading.read(name), 0)]


def _alike(old: Timed, new: Timed) -> bool:
    """Whether one may be an edit of the other."""
    if isinstance(old, str) or isinstance(new, str):
        return True
    same_steps = [step for step, _ in old] == [step for step, _ in new]
    return same_steps or any(step and level for step, level in set(old) & set(new))


def _spelled(value: Any, clock: str) -> str:
    if isinstance(value, str):
        return as_value(value.replace("steps", clock))
    return as_value([clock, *value] if isinstance(value, list) else value)


def _takes_a_schedule(path: KeyPath) -> bool:
    """A list of pairs anywhere else is an option of the user's own part."""
    match path:
        case ("stages" | "learners", _, *inner) | ("population", "members", _, *inner):
            return _takes_a_schedule(tuple(inner))
        case ("game", "modes" | "starts" | "rewards" | "drills", _, *option):
            return option in ([], ["weight"], ["potential_gamma"])
    return path[:-1] == ("ppo",) or path in (
        ("game", "team_spirit"),
        ("league", "evaluation_share"),
    )
