"""All that the rest of Scrim knows about a game.

A batch has `count` matches with the same seats in each. Seat `s` of match `m` has the flat index
`m * seats + s`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from scrim.arrays import Array, Flags, Floats, Ints
from scrim.games.spaces import ActionSpace, ObservationSpace
from scrim.metrics import MetricsAccumulator
from scrim.settings import Points
from scrim.storage.downloads import Download


@dataclass
class Dones:
    """How each match stands."""

    terminated: Flags  # (count,) ended: no reward can follow
    truncated: Flags  # (count,) cut off: play could have gone on
    broken: Flags  # (count,) the simulation failed, and its numbers mean nothing
    score: Ints  # (count, 2) each side's points so far
    # (count, seats) ended and cut off, in a game whose seats can stop before their match does.
    by_seat: tuple[Flags, Flags] | None = None

    @property
    def over(self) -> Flags:
        return self.terminated | self.truncated | self.broken


class Matches(Protocol):
    """A batch of matches of one mode, begun and ready to play."""

    count: int
    teams: Ints  # (seats,) the side of each seat: 0 for blue, 1 for orange

    @property
    def present(self) -> Flags | None:
        """(count, seats) that a learner may act in now. None stands for all."""

    @property
    def age(self) -> Ints:
        """(count,) ticks since play last started. A player decides at multiples of its skip."""

    def step(self, ticks: int) -> None:
        """Plays on, each seat holding its last action."""

    def check_done(self) -> Dones:
        """Applies the rules to what happened since the last call."""

    def reset(self, which: Flags, steps: int) -> None:
        """Begins the chosen matches anew. `steps` says where schedules stand."""


class Rewindable(Protocol):
    """Matches in which actions can take hold late, so that a slow teacher must be asked early."""

    def earlier(self, ticks: int, period: int) -> Any:
        """What to observe for the matches of `ticks` ago. Ask at multiples of `period` ticks."""


@runtime_checkable
class Drilling(Protocol):
    """Training episodes that may open with an attempt at a drill."""

    def set_difficulties(self, difficulties: Mapping[str, float]) -> None:
        """By drill. Attempts lie around it, within 0 to 1."""

    def attempting(self) -> Flags:
        """(count, seats)"""

    def succeeded(self) -> Flags:
        """(count,): whether an attempt succeeded at the last `check_done`."""


M = TypeVar("M", bound=Matches)
M_contra = TypeVar("M_contra", bound=Matches, contravariant=True)


class Player(Protocol[M_contra]):
    """Fills seats. One call serves all its seats across the batch.

    A player with a memory also has `reset(matches, which)`. It is called before the first decision
    in each of its matches, with the (count,) that have just begun.

    One that sometimes acts between its decisions has `steer(matches, seats)`, with its (count,
    seats). That is called after each decision, and again at every tick while it gives True.

    One that runs processes has `close()`, which ends them.
    """

    @property
    def tick_skip(self) -> int: ...

    def act(self, matches: M_contra, seats: Ints) -> None:
        """Sets the action of each of these flat seats."""


@dataclass(frozen=True)
class Bot(Generic[M]):
    """A built-in player. A pretrained one has a file of weights, and a way to read it."""

    make: Callable[[Mapping[str, Array], int], Player[M]]  # from its weights and a seed
    download: Download | None = None
    read: Callable[[Path], dict[str, Array]] | None = None


class RewardManager(Protocol):
    """Watches a batch for one learner, at that learner's tick skip."""

    def compute(
        self, seats: Flags, dones: Dones | None, steps: int, stats: MetricsAccumulator
    ) -> Floats:
        """The (count, seats) rewards since the last call. `stats` counts `seats` alone."""

    def reset(self, which: Flags) -> None:
        """Forgets the chosen matches, which have begun anew."""


class Game(Protocol[M]):
    """A game as one policy meets it: the rules, and its own observation, actions and rewards.

    It can observe and control matches that were made with other settings, which is how unlike
    players share a match.
    """

    engine: str
    tick_skip: int
    action_delay: int  # ticks until an action takes hold; above 0, its matches are `Rewindable`
    ticks_per_second: float
    observation_space: ObservationSpace
    actions: ActionSpace
    seats_vary: bool  # whether agents come and go, so that any seat may be empty
    duel: str  # the mode of a match where no mode to train in has even sides
    most_seats: int  # for a worker to play at once; more would gain nothing
    why_not_states: str | None  # what keeps observations from being rebuilt by a `StateGame`

    @property
    def modes(self) -> Mapping[str, Points]:
        """The modes to train in, with their weights."""

    def describe(self) -> str:
        """A line or two for the start-up banner."""

    def teams(self, mode: str) -> Ints:
        """The side of each seat in a mode. Refuses a mode that the game does not have."""

    def require_mode(self, mode: str) -> None:
        """Refuses a mode that this observation cannot describe."""

    def episodes(self, mode: str, count: int, seed: int, steps: int) -> M:
        """Matches for training, with the configured starts and endings."""

    def full_games(self, mode: str, count: int, seed: int) -> M:
        """Matches by the game's real rules. One that is over stays so."""

    def observe(self, matches: M, which: Flags | None = None) -> Array:
        """A row for every seat of the chosen matches. Not to be written to."""

    def control(self, matches: M, seats: Ints, actions: Array) -> None:
        """Sets the action of each of these flat seats."""

    def meanings(self, actions: Array) -> Floats:
        """What each action does, as a row of numbers. Actions that are alike have rows that are."""

    def reward_manager(self, matches: M) -> RewardManager: ...

    def bots(self) -> Mapping[str, Bot[M]]:
        """The built-in players by name."""

    def own_bot(self, reference: str) -> Player[M]:
        """The user's scripted player that `module:name` stands for."""


@runtime_checkable
class StateGame(Protocol):
    """A game whose observations follow from small states, which a thin link carries instead."""

    def state_size(self, mode: str) -> int: ...

    def states(self, matches: Any) -> Floats:
        """(count, state_size): all that observations are made from. Not to be written to."""

    def observe_states(self, mode: str, states: Floats) -> Array:
        """What `observe` gave for the matches that were in these states."""


@runtime_checkable
class ReplayableRewards(StateGame, Protocol):
    """A game whose rewards can be worked out again, to check a volunteer's."""

    def rewards_between(
        self, mode: str, before: Floats, after: Floats, dones: Dones, steps: int
    ) -> Floats | None:
        """(count, seats), for a step between these states. None if a part cannot be run again."""


@runtime_checkable
class GrowingGame(Protocol):
    """A game whose observation can gain numbers, for a network to grow into."""

    def places_of(self, before: Any) -> Ints:
        """Where each input of these earlier settings now is. Raises ValueError if unknown."""


class BoxScore(Protocol):
    """What each of two players did, over any number of batches."""

    def follow(self, matches: Any, firsts: Flags) -> None:
        """Counts a batch from now on. `firsts` are the first player's (count, seats)."""

    def summary(self) -> list[dict[str, float]]: ...


@runtime_checkable
class PointsGame(Protocol):
    """A game whose full games are long, so that players are better measured by single points."""

    def point_starts(self, mode: str, name: str, count: int, seed: int) -> Floats:
        """(count, state_size) from the starts of this name. Every such game has "open"."""

    def points(self, mode: str, starts: Floats, seed: int) -> Matches:
        """A match for each start, to the first goal or a time limit. One that is over stays so."""

    def box_score(self) -> BoxScore: ...


class Copies(Protocol):
    """Copies of matches. They are observed and controlled as matches are, and stop at a point."""

    count: int
    lead: Floats  # (count,) 1 once blue has scored, and −1 once orange has

    def load(self, source: Any, matches: Ints) -> None:
        """Begins one copy for each of these matches, which are in order. It knows only what a
        player could see, and each seat holds the action that has taken hold there."""

    def step(self, ticks: int) -> None: ...

    def places(self, seats: Ints) -> Floats:
        """(count, bodies, 3): where one flat seat of each copy is, and then what it plays with."""


@runtime_checkable
class SearchGame(Protocol):
    """A game that a player can play ahead in."""

    why_not_copies: str | None
    ticks_per_second: float

    def copies(self, teams: Ints) -> Copies: ...

    def worth_searching(self, matches: Any) -> Flags:
        """(count, seats)"""

    def what_matters(self, matches: Any, seats: Ints) -> Floats:
        """(flat seats, numbers): how much each number of `Game.meanings` does there now."""


@runtime_checkable
class KickoffGame(Protocol):
    def with_kickoff(self, player: Player[Any]) -> Player[Any]:
        """The player, but for a script that opens each kickoff."""


@runtime_checkable
class RLBotGame(Protocol):
    def rlbot_player(self, path: Path) -> Player[Any]:
        """The bot of a `bot.toml`. It starts that bot's command when it first acts."""


def minutes_and_seconds(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"
