"""Who the members are: the founders, and after each tournament the copies."""

from collections.abc import Mapping

import numpy as np

from scrim.arrays import Ints
from scrim.population.config import PopulationConfig
from scrim.population.mutation import mutated
from scrim.population.rounds import History, Member, Round
from scrim.population.selection import rate, replacements


def founding(config: PopulationConfig) -> Round:
    rules, members = config.population, []
    varied = [name for name in rules.founders if name not in rules.members][1:]
    for name, own in rules.founders.items():
        keys = rules.mutate if name in varied else ()
        factors = mutated({}, keys, rules.spread, config.rng("mutation", name))
        founder = Member(name=name, family=name, place=name, role=own.role, factors=factors)
        members.append(config.described(founder))
    return Round(number=0, newcomers=members)


def conclude(
    config: PopulationConfig,
    history: History,
    steps: Mapping[str, int],
    mode: str,
    wins: Ints,
    draws: Ints,
) -> Round:
    """The next round, from its tournament. The matrices are in the order of the living."""
    rules, members, number = config.population, history.last.living, history.last.number + 1
    points = rate([member.elo for member in members], wins, draws, config.rng("elo", number))
    order = sorted(range(len(members)), key=lambda index: -points[index])
    wins, draws = wins[np.ix_(order, order)], draws[np.ix_(order, order)]
    standings = [
        config.described(members[index]).model_copy(
            update={"elo": points[index], "steps": steps[members[index].name]}
        )
        for index in order
    ]
    newcomers: list[Member] = []
    for loser, winner in replacements(standings, wins, draws, number, rules):
        kin = [m for m in (*history.everyone.values(), *newcomers) if m.family == winner.family]
        name = f"{winner.family}-{len(kin) + 1}"
        rng = config.rng("mutation", name)
        changes = {"name": name, "place": loser.place, "parent": winner.name, "born": number}
        changes["factors"] = mutated(winner.factors, rules.mutate, rules.mutation, rng)
        newcomers.append(config.described(winner.model_copy(update=changes)))
    return Round(
        number=number,
        mode=mode,
        standings=standings,
        wins=wins.tolist(),
        draws=draws.tolist(),
        newcomers=newcomers,
    )


def rivals_of(member: Member, config: PopulationConfig, living: list[Member]) -> list[Member]:
    """Whom a member trains against."""
    if member.role == "member":
        return [other for other in living if other.name != member.name]
    target = config.population.founders[member.family].target or living[0].place
    return [other for other in living if other.place == target]
