"""The `stages` table: changes of settings that wait for a metric to pass a mark."""

import operator
import re
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from scrim.config.tables import Table, merged
from scrim.settings import AGE, RUN_STEPS, Settings, Whole, as_key, number

MAX_STAGES = 32
CHANGED_TABLES = ("game", "ppo", "league", "learners")
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
CONDITION = re.compile(r"([^<>]+)([<>]=?)([^<>]+)")


class Condition(NamedTuple):
    metric: str
    comparison: str
    mark: float
    clock: str = ""  # whose steps it counts, where it says so

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = CONDITION.fullmatch(text.strip().replace("≥", ">=").replace("≤", "<="))
        if not found:
            raise ValueError(
                'expected a metric, > or <, and a number, as in "game/touches_per_minute > 10", '
                f"not {text!r:.80}"
            )
        metric, mark = found[1].strip(), number(found[3].strip())
        if (clock := as_key(metric)) in (AGE, RUN_STEPS):
            return cls("steps", found[2], mark, clock)
        return cls(metric, found[2], mark)

    def holds(self, value: float) -> bool:
        return bool(COMPARISONS[self.comparison](value, self.mark))


class StageSettings(Settings):
    when: Annotated[str, Field(max_length=200)]
    """What the stage waits for, such as "game/touches_per_minute > 10"."""
    updates: Annotated[Whole, Field(ge=1, le=10_000)] = 10
    """The metric is averaged over this many updates that have it, all since the stage before."""
    learner: str = ""
    """Whose metric it is. By default, the first learner's."""
    begun: bool = False
    """Whether the stage has begun. Set it to true to begin it now."""
    game: dict[str, Any] = {}
    """Changes to the game table."""
    ppo: dict[str, Any] = {}
    """Changes to the ppo table."""
    league: dict[str, Any] = {}
    """Changes to the league table."""
    learners: dict[str, Any] = {}
    """Changes to the learners table."""

    @field_validator("when")
    @classmethod
    def _a_condition(cls, text: str) -> str:
        Condition.parse(text)
        return text.strip()

    @field_validator("learner")
    @classmethod
    def _spelled_as_a_key(cls, name: str) -> str:
        return as_key(name)

    @property
    def condition(self) -> Condition:
        return Condition.parse(self.when)


def with_stage(checked: Table, name: str) -> Table:
    """The settings once that stage has begun."""
    stage = checked["stages"][name]
    changes = {key: stage[key] for key in CHANGED_TABLES if key in stage}
    return merged(checked, changes | {"stages": {name: {"begun": True}}})


def held_back(name: str) -> str:
    return (
        f"The stage {name} was rolled back, so it waits until you change it. To begin it as it is, "
        "give it begun = true."
    )
