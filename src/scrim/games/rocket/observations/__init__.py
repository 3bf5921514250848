"""Observations: what every car sees."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Discriminator, Tag, TypeAdapter

from scrim.games.rocket.observations.default import DefaultObservation
from scrim.games.rocket.observations.entities import EntityObservation
from scrim.games.rocket.observations.gigalearn import GIGALEARN_NAMES, GigaLearnObservation
from scrim.games.rocket.observations.relative import RelativeObservation
from scrim.games.rocket.observations.rlgym1 import RLGym1Observation
from scrim.games.rocket.state import State
from scrim.settings import Settings
from scrim.usercode.imports import is_reference
from scrim.usercode.parts import part_name

SIZED = ["relative", "default", "rlgym1_default", "rlgym1_advanced", "rlgym1_padded"]  # by team
SIZED += GIGALEARN_NAMES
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
    if name in GIGALEARN_NAMES:
        return "gigalearn_advanced"
    return "own" if is_reference(name) else "rlgym1_default" if "rlgym1" in name else str(name)


Observation: TypeAlias = Annotated[
    Annotated[RelativeObservation, Tag("relative")]
    | Annotated[DefaultObservation, Tag("default")]
    | Annotated[EntityObservation, Tag("entities")]
    | Annotated[RLGym1Observation, Tag("rlgym1_default")]
    | Annotated[GigaLearnObservation, Tag("gigalearn_advanced")]
    | Annotated[OwnObservation, Tag("own")],
    Discriminator(_kind),
    BeforeValidator(_named),
]


def built_in_observation(name: str = "relative", **options: Any) -> Callable[[State], Any]:
    """A built-in observation as a function of the state, for a user's own to build on."""
    chosen = TypeAdapter[Observation](Observation).validate_python({"name": name, **options})
    if isinstance(chosen, OwnObservation):
        raise ValueError(f"{name} is not built in. Import it, and call it")
    if getattr(chosen, "mirror", False):
        raise ValueError("your own observation has no mirror, but game.observation_extras keep it")

    def build(state: State) -> Any:
        blue, orange = np.bincount(state.teams, minlength=2).tolist()
        if not chosen.fits(blue, orange):
            raise ValueError(f"the team_size of {name} does not fit {blue}v{orange}")
        return chosen.build(state)

    return build
