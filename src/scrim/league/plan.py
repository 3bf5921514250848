"""What the league tells every worker, and what it hears back."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from scrim.league.elo import Episode
from scrim.league.rating_table import Entry
from scrim.league.ratings import Result
from scrim.storage.pool import PoolMember

if TYPE_CHECKING:
    from scrim.models.policy import Policy


@dataclass(frozen=True)
class Fixture:
    mode: str
    first: Entry
    second: Entry


@dataclass(frozen=True)
class Teaching:
    weights: dict[str, float]  # by teacher
    share: float  # of the steps


@dataclass(frozen=True)
class MatchmakingPlan:
    """Its size does not depend on the pool's."""

    members: dict[str, PoolMember] = field(default_factory=dict)  # all who are named below
    opponents: dict[str, float] = field(default_factory=dict)  # name: share of the episodes
    # By mode and learner: pool members, drawn by weight, for workers to draw from evenly.
    decks: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    elo: dict[str, dict[str, float]] = field(default_factory=dict)  # by mode and name
    fixtures: list[Fixture] = field(default_factory=list)
    settled: bool = False  # every uncertainty is at its target
    urgent: bool = False  # some mode has yet to have a rated game
    teaching: dict[str, Teaching] = field(default_factory=dict)  # by learner
    difficulties: dict[str, float] = field(default_factory=dict)  # by drill; the trainer adds them


@dataclass
class MatchResults:
    episodes: list[Episode] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    def extend(self, other: "MatchResults") -> None:
        self.episodes += other.episodes
        self.results += other.results


class Matchmaker(Protocol):
    """Chooses the opponents: a run's league, or the rivals of a population's member."""

    def plan(self) -> MatchmakingPlan: ...

    def record(self, results: MatchResults) -> None: ...

    def on_update(self, learner: str, updates: int, policy: "Policy") -> dict[str, float]:
        """Gives the metrics that it has for that learner's update."""

    def save(self) -> None: ...
