"""Exploit and explore: after each tournament, mutated copies of winners replace the beaten."""

from collections.abc import Mapping, Sequence

import numpy as np

from scrim.arrays import Ints
from scrim.league import elo
from scrim.population.config import PopulationConfig
from scrim.population.mutation import mutated
from scrim.population.rounds import History, Member, Round
from scrim.population.settings import PopulationSettings


def first_round(config: PopulationConfig) -> Round:
    rules, members = config.population, []
    varied = [name for name in rules.founders if name not in rules.members][1:]
    for name, own in rules.founders.items():
        keys = rules.mutate if name in varied else ()
        factors = mutated({}, keys, rules.spread, config.rng("mutation", name))
        founder = Member(name=name, family=name, place=name, role=own.role, factors=factors)
        members.append(config.described(founder))
    return Round(number=0, newcomers=members)


def exploit_and_explore(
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


def rate(before: Sequence[float], wins: Ints, draws: Ints, rng: np.random.Generator) -> list[float]:
    """Everyone's Elo after an update for each game.

    Elo goes mostly by the last few dozen games. So each pair's wins, losses and draws are spread
    evenly through the order, and any stretch of it is a fair sample of the whole.
    """
    games = [
        ((game + start) / count, a, b, result)
        for counts, result in ((wins, 1.0), (np.triu(draws), 0.5))
        for (a, b), count in np.ndenumerate(counts)
        for start in [rng.random()]
        for game in range(count)
    ]
    points = list(before)
    for _, a, b, result in sorted(games):
        gain = elo.K_TOURNAMENT * (result - elo.win_chance(points[a] - points[b]))
        points[a] += gain
        points[b] -= gain
    return [round(value, 1) for value in points]


def replacements(
    standings: Sequence[Member], wins: Ints, draws: Ints, number: int, rules: PopulationSettings
) -> list[tuple[Member, Member]]:
    """Each member that round `number` ends, with the best one that beat it and itself stays."""
    staying: list[int] = []
    pairs = []

    def beats(a: int, b: int) -> bool:
        score = (wins[a, b] + draws[a, b] / 2) / (wins[a, b] + draws[a, b] + wins[b, a])
        by_elo = elo.win_chance(standings[a].elo - standings[b].elo)
        return bool(min(score, by_elo) > rules.threshold)

    for rank, member in enumerate(standings):
        if member.role != "member":
            continue
        winners = [other for other in staying if beats(other, rank)]
        if winners and number - member.born >= rules.min_age:
            pairs.append((member, standings[winners[0]]))
        else:
            staying.append(rank)
    return pairs
