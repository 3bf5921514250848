"""The `league` table."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from scrim.games.registry import PRETRAINED, is_code
from scrim.settings import Number, Schedule, Settings, Share, Whole, Words, at_most, choice
from scrim.usercode.imports import is_reference
from scrim.usercode.parts import part_name

MAX_NAMED = 64
MATCHMAKING = ["uniform", "fair", "hard", "near"]
WHOLE_POOL = "@pool"  # after a run's folder, among the rivals


class LeagueSettings(Settings):
    pool_every: Whole = 100
    """A learner is copied to the pool at the start and each time after this many updates.
    0 for no pool."""
    past_share: Share = 0.2
    """The share of episodes that are played against the pool's copies and the rivals."""
    rivals: Words = []
    """Players that matchmaking draws by their Elo, as it does the copies, such as ["necto"].
    "RUN@pool" stands for another run's copies."""
    evaluation_share: Annotated[Schedule, at_most(0.9)] = 0.05
    """The share of the workers' time for rated games between pool members, which train nothing.
    May be a schedule."""
    matchmaking: str = "fair"
    """Which copies and rivals to meet: "uniform", "fair" (even odds), "hard", "near" in Elo, or
    your own function as "module:name"."""
    near_elo: Annotated[Number, Field(gt=0)] = 5.0
    """With "near", members within this much Elo of the learner have full weight."""
    win_loss: Annotated[list[Annotated[Whole, Field(ge=1, le=1000)]], Field(max_length=2)] = []
    """A ratio of wins to losses against the pool to steer toward, such as [2, 1]; [] for none."""
    full_teams: bool = False
    """Whether a pool member or named opponent fills one whole side, and not any of the seats."""
    sigma_target: Annotated[Number, Field(ge=1)] = 2.0
    """Rated games go to the members whose uncertainty is above this."""
    yardsticks: Words = []
    """Players to measure and rate against, and never to train against, such as ["chaser"]."""
    fetched_yardsticks: Words = ["necto"]
    """More players to measure against, each only if `scrim fetch` has downloaded it."""
    points: Annotated[Whole, Field(le=10_000, multiple_of=2)] = 256
    """Points that the newest policy plays against each yardstick, to measure it. 0 for none."""
    points_every_seconds: Annotated[Number, Field(ge=0)] = 180.0
    """The time from one measurement to the next. It grows if they would cost 5% of the run."""
    opponents: Annotated[dict[str, Share], Field(max_length=MAX_NAMED)] = {}
    """Players to train against, each with its share of the episodes, as in chaser = 0.1."""

    @field_validator("fetched_yardsticks")
    @classmethod
    def _can_be_fetched(cls, names: list[str]) -> list[str]:
        return [choice(name, PRETRAINED) for name in names]

    @field_validator("matchmaking")
    @classmethod
    def _known(cls, name: str) -> str:
        return part_name(name, MATCHMAKING)

    @field_validator("win_loss")
    @classmethod
    def _a_pair(cls, ratio: list[int]) -> list[int]:
        if len(ratio) == 1:
            raise ValueError("expected wins and losses, such as [2, 1]")
        return ratio

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.rival_share > 1 + 1e-9:
            raise ValueError(
                f"past_share and the shares of the opponents add up to {self.rival_share:g}, "
                "which is over 1"
            )
        if (self.rivals or is_reference(self.matchmaking)) and not self.pool_share:
            needs = "pool_every or rivals" if self.past_share else "a past_share above 0"
            raise ValueError(f"{'rivals' if self.rivals else 'matchmaking'} needs {needs}")
        return self

    @property
    def pool_share(self) -> float:
        return self.past_share if self.pool_every or self.rivals else 0.0

    @property
    def rival_share(self) -> float:
        """The share of episodes with a player that does not learn."""
        return self.pool_share + sum(self.opponents.values())

    @property
    def named(self) -> list[str]:
        opponents = [spec for spec, share in self.opponents.items() if share]
        return list(dict.fromkeys([*opponents, *self.rivals, *self.yardsticks]))

    @property
    def code(self) -> list[str]:
        return list(filter(is_code, [*self.named, self.matchmaking]))

    def is_rival(self, spec: str) -> bool:
        """A member from another run's pool is named by that pool, an @, and its name there."""
        return spec in self.rivals or whole_pool_of(spec) in self.rivals


def whole_pool_of(spec: str) -> str | None:
    pool = spec.rpartition("@")[0]
    return pool if pool.lower().endswith(WHOLE_POOL) else None
