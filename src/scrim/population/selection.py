"""What follows from a tournament: new Elo ratings, and who is replaced by a copy of whom."""

from collections.abc import Sequence

import numpy as np

from scrim.arrays import Ints
from scrim.league import elo
from scrim.population.rounds import Member
from scrim.population.settings import PopulationSettings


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
