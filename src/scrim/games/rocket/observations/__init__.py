"""Observations: a vector for every car, as a pure function of the state."""

from typing import Annotated, TypeAlias

from pydantic import BeforeValidator, Field

from scrim.base.settings import choice
from scrim.games.rocket.observations.default import DefaultObservation
from scrim.games.rocket.observations.relative import RelativeObservation


def _named(value: object) -> object:
    table = {"name": value} if isinstance(value, str) else value
    if not isinstance(table, dict):
        return value
    return table | {"name": choice(str(table.get("name", "relative")), ["relative", "default"])}


Observation: TypeAlias = Annotated[
    RelativeObservation | DefaultObservation, Field(discriminator="name"), BeforeValidator(_named)
]
