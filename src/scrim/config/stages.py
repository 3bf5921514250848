"""The `stages` table: changes of settings that wait for a metric to pass a mark."""

import operator
import re
from collections.abc import Collection
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from scrim.config.tables import Table, merged
from scrim.settings import Settings, Whole, as_key, number

MAX_STAGES = 32
CHANGED_TABLES = ("game", "ppo", "league", "learners")
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
CONDITION = re.compile(r"([^<>]+)([<>]=?)([^<>]+)")


class Condition(NamedTuple):
    metric: str
    comparison: str
    mark: float

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = CONDITION.fullmatch(text.strip().replace("≥", ">=").replace("≤", "<="))
        if not found:
            raise ValueError(
                'expected a metric, > or <, and a number, as in "game/touches_per_minute > 10", '
                f"not {text!r:.80}"
            )
        return cls(found[1].strip(), found[2], number(found[3].strip()))

    def holds(self, value: float) -> bool:
        return bool(COMPARISONS[self.comparison](value, self.mark))


class StageSettings(Settings):
    when: Annotated[str, Field(max_length=200)]
    """What the stage waits for, such as "game/touches_per_minute > 10"."""
    updates: Annotated[Whole, Field(ge=1, le=10_000)] = 10
    """The metric is averaged over this many updates, all since the stage before began."""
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


def begun_stages(table: Table) -> list[str]:
    """`table`, here and below, is settings that have been checked."""
    return [name for name, stage in table.get("stages", {}).items() if stage.get("begun")]


def with_stages(table: Table, names: Collection[str]) -> Table:
    """The settings once those of their stages have begun, in their order."""
    for name, stage in table.get("stages", {}).items():
        if name in names:
            changes = {key: stage[key] for key in CHANGED_TABLES if key in stage}
            table = merged(table, changes | {"stages": {name: {"begun": True}}})
    return table
