"""A population's settings as a whole, and each member's share of them."""

from typing import Self

import numpy as np
from pydantic import model_validator

from scrim.config.learners import shared_keys
from scrim.config.schema import Config
from scrim.config.tables import Table, flat, merged
from scrim.config.validation import check_as
from scrim.population.mutation import scaled
from scrim.population.rounds import Member
from scrim.population.settings import PopulationSettings
from scrim.settings import BadKey
from scrim.usercode.imports import load


class PopulationConfig(Config):
    population: PopulationSettings = PopulationSettings()

    @model_validator(mode="after")
    def _members_can_meet(self) -> Self:
        if self.learners:
            raise BadKey("learners", "a population has population.members in their place")
        for key in ("stages", "callbacks"):
            if getattr(self, key):
                raise BadKey(key, f"a population cannot have {key}")
        if self.ppo.teachers or any("teachers" in m.ppo for m in self.population.members.values()):
            raise BadKey("ppo.teachers", "a population's members cannot have teachers")
        for name, own in self.population.members.items():
            for key in shared_keys(own.game, self.game):
                problem = f"members play one game, so set this as game.{key}"
                raise BadKey(f"population.members.{name}.game.{key}", problem)
            if own.role == "survivor" and not (own.game or self.game.for_survival()):
                problem = "this game has no reward for lasting, so it can have no survivor"
                raise BadKey(f"population.members.{name}.role", problem)
        return self

    def tables_of_family(self, family: str) -> Table:
        """The settings of a run that is this founder alone, not yet checked."""
        own = self.population.founders[family]
        table = self.model_dump(mode="json", exclude={"population"}, exclude_none=True)
        if own.role == "survivor":
            table = merged(table, {"game": self.game.for_survival()})
        return merged(table, own.model_dump(mode="json", include={"game", "policy", "ppo"}))

    def of(self, member: Member) -> Config:
        table = self._family(member.family).model_dump(mode="json", exclude_none=True)
        table["ppo"] |= scaled(table["ppo"], member.factors)
        seed = int(self.rng("member", member.name).integers(2**31))
        return Config.model_validate(table | {"seed": seed})

    def described(self, member: Member) -> Member:
        """The member, with today's values of the settings that set it apart."""
        founders = self.population.founders
        founder = founders[member.family]
        keys = [*self.population.mutate, *member.factors]
        keys += [key for own in founders.values() for key in own.ppo]
        ppo = self.of(member).ppo.model_dump(mode="json", exclude_none=True)
        keys = ["half_life_seconds" if key == "gamma" and key not in ppo else key for key in keys]
        own = founder.model_dump(mode="json", include={"game", "policy"})
        settings = flat({"ppo": {key: ppo[key] for key in keys if key in ppo}} | own)
        return member.model_copy(update={"settings": settings, "target": founder.target or None})

    def rng(self, *purpose: str | int) -> np.random.Generator:
        """Chance that depends on the seed and its purpose alone, so that a resume draws alike."""
        return np.random.default_rng([self.seed, *repr(purpose).encode()])

    @property
    def every_code(self) -> list[str]:
        """Each `module:name` that any member would import."""
        return [name for family in self.population.founders for name in self._family(family).code]

    def load_code(self) -> None:
        """Imports every member's own parts. A worker then trusts the policies that name them."""
        for reference in self.every_code:
            load(reference)

    def _family(self, family: str) -> Config:
        return Config.model_validate(self.tables_of_family(family))


def check_population(table: Table, source: str) -> PopulationConfig:
    config = check_as(PopulationConfig, table, source)
    for name in config.population.members:
        check_as(Config, config.tables_of_family(name), source, f"population.members.{name}.")
    return config
