"""The types that settings are made of."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Real
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scrim.errors import UserError, suggestion

# In front of a schedule, or as a stage's metric: whose steps it counts.
AGE, RUN_STEPS = "age", "run_steps"


class Settings(BaseModel):
    """A table of settings. The docstring under a field is its description in `scrim init`."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy_choices(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        table = dict(table)
        for key, field in cls.model_fields.items():
            if get_origin(field.annotation) is Literal and key in table:
                try:
                    table[key] = choice(str(table[key]), get_args(field.annotation))
                except ValueError as error:
                    raise BadKey(key, str(error)) from error
        return table


class BadKey(ValueError):
    """From a check of a whole table, about one key in it."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


def choice(word: str, choices: Iterable[str]) -> str:
    """The choice that a word means, whatever its case and surrounding spaces."""
    choices = list(choices)
    if word.strip().lower() not in choices:
        raise ValueError(f"there is no {word!r}. {suggestion(word.strip(), choices)}")
    return word.strip().lower()


def chosen(label: str, word: str, choices: Iterable[str]) -> str:
    """The same for a flag, which no table is checking."""
    try:
        return choice(word, choices)
    except ValueError as error:
        raise UserError(f"{label}: {error}") from error


def as_key(word: str) -> str:
    """A name as a key of the settings spells it."""
    return word.strip().lower().replace("-", "_").replace(" ", "_")


def require_temperature(temperature: float) -> None:
    if not (np.isfinite(temperature) and temperature >= 0):
        raise UserError(f"The temperature must be 0 or more, not {temperature}.")


def number(value: object) -> float:
    """A finite number, also where it was written in quotes."""
    if isinstance(value, Real | str) and not isinstance(value, bool):
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(float(value)):
                return float(value)
    raise ValueError(f"expected a number, such as 0.5, 50000 or 5e4, not {value!r:.60}")


def whole_number(value: object) -> int:
    """A count, which people write as 1000000, 1_000_000 or 1e6."""
    if not number(value).is_integer():
        raise ValueError(f"expected a whole number, not {value!r}")
    return value if isinstance(value, int) else int(number(value))


def _auto_or_count(value: object) -> object:
    if isinstance(value, str) and value.strip().lower() == "auto":
        return "auto"
    if not 1 <= whole_number(value) <= 65_536:
        raise ValueError(f'expected "auto" or a number from 1 to 65536, not {value!r}')
    return whole_number(value)


def schedule(value: object) -> object:
    if not isinstance(value, list | tuple):
        return number(value)
    if value and isinstance(value[0], str) and as_key(value[0]) in (AGE, RUN_STEPS):
        value = value[1:]
    if not value or any(not isinstance(p, list | tuple) or len(p) != 2 for p in value):
        raise ValueError("a schedule is a list of [step, value], such as [[0, 1.0], [4e6, 0.1]]")
    points = [(whole_number(step), number(level)) for step, level in value]
    if points[0][0] < 0 or any(a[0] >= b[0] for a, b in pairwise(points)):
        raise ValueError("the steps of a schedule must rise, from 0 or more")
    return points


def _schedule_from_zero(value: object) -> object:
    points: Any = schedule(value)
    if min(levels(points)) < 0:
        raise ValueError("cannot be negative")
    return points


def _words(value: object) -> object:
    """A shell eats the quotes of `--set key=["a", "b"]`, and people leave the brackets off one."""
    words = value.strip("[] ").split(",") if isinstance(value, str) else value
    if isinstance(words, list | tuple) and all(isinstance(word, str) for word in words):
        return [word.strip() for word in words if word.strip()]
    return words


Words: TypeAlias = Annotated[list[str], BeforeValidator(_words), Field(max_length=64)]
Number: TypeAlias = Annotated[float, BeforeValidator(number)]
Share: TypeAlias = Annotated[Number, Field(ge=0, le=1)]
Whole: TypeAlias = Annotated[int, BeforeValidator(whole_number), Field(ge=0, le=2**63 - 1)]
AutoCount: TypeAlias = Annotated[int | Literal["auto"], BeforeValidator(_auto_or_count)]
# A number, or [step, value] points joined by straight lines and level beyond the ends.
Points: TypeAlias = float | list[tuple[int, float]]
Schedule: TypeAlias = Annotated[Points, BeforeValidator(_schedule_from_zero)]


def value_at(schedule: float | Sequence[tuple[int, float]], steps: int) -> float:
    """A schedule's value once `steps` steps have been trained on."""
    if not isinstance(schedule, Sequence):
        return schedule
    return float(np.interp(steps, [step for step, _ in schedule], levels(schedule)))


def levels(schedule: float | Sequence[tuple[int, float]]) -> list[float]:
    """The values at a schedule's points."""
    return [level for _, level in schedule] if isinstance(schedule, Sequence) else [schedule]


def at_most(limit: float) -> AfterValidator:
    """For a `Schedule`: none of its levels may be above this."""

    def checked(points: Points) -> Points:
        if (highest := max(levels(points))) > limit:
            raise ValueError(f"should be at most {limit:g}, not {highest:g}")
        return points

    return AfterValidator(checked)


def in_use(schedule: Points) -> bool:
    """Whether a weight is ever other than zero."""
    return any(levels(schedule))


def require_a_weight(schedules: Iterable[Points]) -> None:
    """Refuses weights to draw by that are all zero at some step."""
    schedules = list(schedules)
    if any(min(levels(points)) < 0 for points in schedules):
        raise ValueError("a share cannot be negative")
    corners = {step for s in schedules if isinstance(s, list) for step, _ in s}
    for step in sorted({0, *corners}):
        if not any(value_at(schedule, step) > 0 for schedule in schedules):
            raise ValueError(f"at least one weight must be above 0, but at step {step} none is")
