"""What may follow a player's name, as in `ace+search+kickoff` or `ace+temperature=0.5`."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from scrim.errors import UserError, suggestion
from scrim.search.planner import DEFAULT_BUDGET, LEAST_BUDGET, MOST_BUDGET
from scrim.settings import number, require_temperature, whole_number

NAMES = ("search", "kickoff", "temperature")
PLUS = re.compile(r"(?<!\de)\+|\+(?!\d)", re.IGNORECASE)  # but not that of 1e+3


@dataclass(frozen=True)
class Modifiers:
    search: int = 0  # the budget, in simulated steps for each decision
    kickoff: bool = False
    temperature: float | None = None  # in place of the command's

    @classmethod
    def parse(cls, text: str) -> Self:
        """From the words that follow a name, each of which begins with a `+`."""
        found: dict[str, Any] = {}
        for word in PLUS.split(text)[1:]:
            name, equals, value = (part.strip() for part in word.lower().partition("="))
            if name not in NAMES:
                raise UserError(f"A player has no modifier +{name}. {suggestion(name, NAMES)}")
            if name in found:
                raise UserError(f"+{name} is given twice in {text}.")
            try:
                found[name] = _value(name, value if equals else None)
            except ValueError as error:
                raise UserError(f"+{word.strip()}: {error}.") from error
        return cls(**found)

    def with_flags(self, kickoff: bool, temperature: float | None) -> Self:
        """With the flags of a command that has one player."""
        if None not in (temperature, self.temperature) and temperature != self.temperature:
            raise UserError("Give the temperature once: as --temperature, or as +temperature.")
        temperature = self.temperature if temperature is None else temperature
        return replace(self, kickoff=self.kickoff or kickoff, temperature=temperature)

    def __bool__(self) -> bool:
        return bool(str(self))

    def __str__(self) -> str:
        search = "+search" + f"={self.search}" * (self.search != DEFAULT_BUDGET)
        temperature = "" if self.temperature is None else f"+temperature={self.temperature:g}"
        return search * bool(self.search) + "+kickoff" * self.kickoff + temperature


def _value(name: str, text: str | None) -> int | bool | float:
    if name == "kickoff":
        if text is not None:
            raise ValueError("it takes no value")
        return True
    if name == "temperature":
        if text is None:
            raise ValueError("it needs a value, as in +temperature=0.5")
        require_temperature(temperature := number(text))
        return temperature
    budget = DEFAULT_BUDGET if text is None else whole_number(text)
    if not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise ValueError(f"the budget must be from {LEAST_BUDGET} to {MOST_BUDGET:,} steps")
    return budget
