"""Which pool members a learner meets, and which meet each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrim.arrays import Array, Flags, Floats
from scrim.league import elo
from scrim.league.rating_table import BETA, RatingTable
from scrim.league.settings import LeagueSettings
from scrim.usercode.parts import Part

STEERING_ELO = 4.0  # further from the learner, for each whole ratio that it has missed
TINY = 1e-300  # so that weights which all round to zero can still be drawn by


def rival_weights(settings: LeagueSettings, lead: Floats, team_size: int) -> Floats:
    """The weight of each member, from the learner's `lead` over it in Elo."""
    p = elo.win_chance(lead)
    match settings.matchmaking:
        case "uniform":
            return np.ones_like(p)
        case "fair":
            return np.asarray((p * (1 - p)) ** team_size)
        case "hard":
            return np.asarray((1 - p) ** 2)
    return np.asarray((settings.near_elo / np.maximum(abs(lead), settings.near_elo)) ** 2)


@dataclass(frozen=True)
class Candidates:
    """What a user's matchmaking function is given. Each array has an item for each player."""

    mode: str
    learner: str
    name: Array
    is_copy: Flags  # of one of this run's learners
    steps: Array  # that a copy had trained for; 0 for others
    elo: Floats
    win_chance: Floats  # the learner's


def own_weights(function: Part, candidates: Candidates) -> Floats:
    weights = function.checked(function(candidates), candidates.elo, candidates.elo.shape)
    if (weights < 0).any():
        raise function.fault("gave a weight below 0")
    return weights.astype(float)


@dataclass
class Steering:
    """Wins and losses against the pool that have not yet been paired off at the wanted ratio."""

    wins: int = 0
    losses: int = 0

    def record(self, result: float, ratio: Sequence[int]) -> None:
        self.wins += result == 1
        self.losses += result == 0
        rounds = min(self.wins // ratio[0], self.losses // ratio[1])
        self.wins -= rounds * ratio[0]
        self.losses -= rounds * ratio[1]

    def allowed(self, lead: Floats, ratio: Sequence[int]) -> Flags:
        """The members to draw among, from the learner's `lead` over each."""
        if not ratio or (self.wins >= ratio[0]) == (self.losses >= ratio[1]):
            return np.ones(len(lead), bool)
        wanted = -lead if self.wins >= ratio[0] else lead
        # Or "near" would choose the closest on that side, and the odds would stay almost even.
        behind = max(self.wins // ratio[0], self.losses // ratio[1]) - 1
        return np.asarray((wanted > STEERING_ELO * behind) | (wanted == wanted.max()))


def draw(weights: Floats, count: int, rng: np.random.Generator) -> list[int]:
    edges = np.cumsum(weights)
    return list(map(int, edges.searchsorted(rng.random(count) * edges[-1], side="right")))


def doubt(table: RatingTable, present: Flags, sigma_target: float) -> Floats:
    """How far each entry's uncertainty is above the target."""
    return np.asarray(np.maximum(table.sigma - sigma_target, 0) * present)


def pick_pair(
    table: RatingTable, present: Flags, sigma_target: float, rng: np.random.Generator
) -> tuple[int, int]:
    """An uncertain entry and a fair opponent for it; any two once all are certain."""
    unsure = doubt(table, present, sigma_target)
    (first,) = draw(unsure if unsure.any() else present.astype(float), 1, rng)
    weights = np.ones(len(present))
    if unsure.any():
        # The logistic curve at 1.7 times the slope is within 0.01 of the normal one.
        spread = np.sqrt(2 * BETA**2 + table.sigma**2 + table.sigma[first] ** 2)
        p = (1 + np.tanh(0.85 * (table.mu[first] - table.mu) / spread)) / 2
        # A lopsided game says little, and so does one against another unknown.
        weights = (p * (1 - p)) ** 4 / table.sigma + TINY
    weights[first] = 0
    return first, draw(weights * present, 1, rng)[0]
