"""Observations: what every car sees."""

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Discriminator, Tag

from scrim.games.rocket.observations.default import DefaultObservation
from scrim.games.rocket.observations.entities import EntityObservation
from scrim.games.rocket.observations.relative import RelativeObservation
from scrim.games.rocket.observations.rlgym1 import RLGym1Observation
from scrim.settings import Settings
from scrim.usercode.imports import is_reference
from scrim.usercode.parts import part_name

SIZED = ["relative", "default", "rlgym1_default", "rlgym1_advanced", "rlgym1_padded"]  # by team
NAMES = [*SIZED, "entities"]
BUILT_IN_KEYS = {
    key
    for kind in (RelativeObservation, DefaultObservation, EntityObservation, RLGym1Observation)
    for key in kind.model_fields
}


class OwnObservation(Settings):
    model_config = ConfigDict(extra="allow")

    name: str = "own"
    """Your own observation, as "module:name". Other keys in this table are its options."""

    def fits(self, blue: int, orange: int) -> bool:
        return True  # found out by trying


def _named(value: object) -> object:
    table = {"name": value} if isinstance(value, str) else value
    if not isinstance(table, dict):
        return value
    return table | {"name": part_name(str(table.get("name", "relative")), NAMES)}


def _kind(value: Any) -> str:
    name = value["name"] if isinstance(value, dict) else getattr(value, "name", "relative")
    return "own" if is_reference(name) else "rlgym1_default" if "rlgym1" in name else str(name)


Observation: TypeAlias = Annotated[
    Annotated[RelativeObservation, Tag("relative")]
    | Annotated[DefaultObservation, Tag("default")]
    | Annotated[EntityObservation, Tag("entities")]
    | Annotated[RLGym1Observation, Tag("rlgym1_default")]
    | Annotated[OwnObservation, Tag("own")],
    Discriminator(_kind),
    BeforeValidator(_named),
]
