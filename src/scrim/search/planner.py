"""Plays out a few actions in copies of the match, and takes the one that the critic likes best.

It needs no PyTorch, since an exported bot runs it too.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from scrim.arrays import Array, Floats, Ints
from scrim.games.protocol import Copies, SearchGame
from scrim.games.spaces import ActionSpace
from scrim.search.candidates import likeliest, logits_of, varied

DEFAULT_BUDGET, LEAST_BUDGET, MOST_BUDGET = 78, 4, 2000  # simulated steps for one decision
HORIZON_SECONDS = 13 / 15
HOLD_SECONDS = 3 / 15  # one decision's difference is lost in the critic's noise
UNSEEN_SECONDS = 1 / 15  # for which the others are taken to go on as they are
FEWEST_CANDIDATES = 4  # below this, a small budget shortens the horizon instead
POOL = 5  # the likeliest actions that there are for each candidate to be picked from
HALF_LIFE_SECONDS = 9.0
# These two are in deviations of the critic's returns, as its values are.
POINT = 25.0
TRUST_IN_ACTOR = 0.01  # for each unit of a candidate's log-probability
SEATS_AT_ONCE = 32  # their copies stay in the cache, and each thread gets a share
FEW_SEATS = 12  # on threads, these would only queue for the interpreter
LANES = 8  # the most threads. Seats are split the same way on any machine, so a seed repeats


@runtime_checkable
class Actor(Protocol):
    """A player that can say how much it likes each action, in any seat."""

    @property
    def tick_skip(self) -> int: ...

    @property
    def actions(self) -> ActionSpace: ...

    def outputs(self, matches: Any, seats: Ints) -> Floats: ...

    def meanings(self, actions: Array) -> Floats: ...

    def control(self, matches: Any, seats: Ints, actions: Array) -> None: ...


class Paths(NamedTuple):
    places: Floats  # (candidates, steps, bodies, 3), as `Copies.places`
    chosen: int


@dataclass
class Decision:
    actions: Array
    plans: Ints  # for the next decision: (seats, 1 + axes), how long to hold an action, and which
    paths: dict[int, Paths] = field(default_factory=dict)  # by flat seat, if they were asked for


class Planner:
    def __init__(
        self,
        game: SearchGame,
        actor: Actor,
        values: Callable[[Any], Floats],
        budget: int,
        each: Callable[..., Iterable[Any]] = map,
    ) -> None:
        """`values` gives the critic's (count, seats) of a batch. `each` may use threads."""
        self.actor = actor
        self.budget = budget
        self._game = game
        self._values = values
        self._each = each
        self._rate = game.ticks_per_second / actor.tick_skip  # decisions a second
        self._copies: dict[tuple[int, ...], Copies] = {}  # by lane and teams

    def no_plans(self, seats: int) -> Ints:
        return np.zeros((seats, 1 + len(self.actor.actions.choices)), np.int64)

    def decide(
        self, matches: Any, seats: Ints, outputs: Floats, plans: Ints, with_paths: bool = False
    ) -> Decision:
        """`outputs` are the actor's in these flat seats, which are in order."""
        depth = min(self._steps(HORIZON_SECONDS), self.budget // FEWEST_CANDIDATES)
        weights = self._game.what_matters(matches, seats)
        tried, logits = self._candidates(outputs, weights, plans, depth)
        chosen, paths = np.zeros(len(seats), np.int64), dict[int, Paths]()
        searched = np.flatnonzero(self._game.worth_searching(matches).ravel()[seats])
        count = 2 * math.ceil(len(searched) / SEATS_AT_ONCE / 2) if len(searched) > FEW_SEATS else 1
        parts = np.array_split(searched, count) if len(searched) else []

        def work(lane: int) -> None:
            key = (lane, *matches.teams.tolist())
            copies = self._copies[key] = self._copies.get(key) or self._game.copies(matches.teams)
            for part in parts[lane::LANES]:
                places: list[Floats] | None = [] if with_paths else None
                scores = self._play_out(copies, matches, seats[part], tried[part], depth, places)
                chosen[part] = (scores + TRUST_IN_ACTOR * logits[part]).argmax(axis=1)
                if places:
                    found = np.split(np.stack(places, axis=1), len(part))
                    own = map(Paths, found, chosen[part].tolist())
                    paths.update(zip(seats[part].tolist(), own, strict=True))

        list((self._each if len(parts) > 1 else map)(work, range(min(len(parts), LANES))))
        plans = tried[np.arange(len(seats)), chosen]
        plans[:, 0] -= 1
        return Decision(plans[:, 1:].reshape(-1, *self.actor.actions.shape), plans, paths)

    def _candidates(
        self, outputs: Floats, weights: Floats, plans: Ints, depth: int
    ) -> tuple[Ints, Floats]:
        """(seats, candidates, 1 + axes) plans, and their logits. Unsearched, the first is taken.

        The actor's own choice is for one decision, and the others are held. What is left of the
        last plan comes before them, or the bot would never carry out what it had found.
        """
        space, count = self.actor.actions, self.budget // depth
        actions, logits = likeliest(space, outputs, POOL * count)
        meanings = self.actor.meanings(actions.reshape(-1, *space.shape))
        picks = varied(logits, meanings.reshape(*logits.shape, -1) * weights[:, None], count)
        rows = np.arange(len(plans))[:, None]
        actions, logits = actions[rows, picks], logits[rows, picks]
        hold = max(min(self._steps(HOLD_SECONDS), depth // 2), 1)
        tried = np.concatenate([np.full((*logits.shape, 1), hold), actions], axis=-1)
        tried[:, 0, 0] = 1
        carried = (plans[:, 0] > 0) & (plans != tried[:, 0]).any(axis=1)
        tried[carried, 1:], logits[carried, 1:] = tried[carried, :-1], logits[carried, :-1]
        tried[carried, 0] = plans[carried]
        logits[carried, 0] = logits_of(space, outputs[carried], plans[carried, 1:])
        return tried, logits

    def _play_out(
        self,
        copies: Copies,
        matches: Any,
        seats: Ints,
        tried: Ints,
        depth: int,
        places: list[Floats] | None,
    ) -> Floats:
        """(seats, candidates): how good each plan turns out, if all then play as the actor does.

        That is the mean of the values at several depths, which evens out the critic's noise.
        """
        actor, teams, candidates = self.actor, matches.teams, tried.shape[1]
        origins, own = np.divmod(seats.repeat(candidates), len(teams))
        copies.load(matches, origins)
        everyone = np.arange(len(origins) * len(teams))
        mine = np.arange(len(origins)) * len(teams) + own
        holds, held = tried[..., 0].ravel(), tried[..., 1:].reshape(-1, *actor.actions.shape)
        friends = teams == teams[own, None]
        shares = np.where(
            friends,
            0.5 / friends.sum(axis=1, keepdims=True),
            -0.5 / np.maximum((~friends).sum(axis=1, keepdims=True), 1),
        )
        point, discount = POINT * (1 - 2 * teams[own]), 0.5 ** (1 / self._rate / HALF_LIFE_SECONDS)
        unseen, valued = self._steps(UNSEEN_SECONDS), range(depth, depth // 3, -2)
        earned, total = np.zeros((2, len(origins)))
        for step in range(depth):
            if places is not None:
                places.append(copies.places(mine))
            if step:
                actions = actor.actions.highest(actor.outputs(copies, everyone))
                actions[mine[holds > step]] = held[holds > step]
                acting = mine if step < unseen else everyone
                actor.control(copies, acting, actions[acting])
            else:
                actor.control(copies, mine, held)
            copies.step(actor.tick_skip)
            earned = np.where(earned, earned, discount**step * point * copies.lead)
            if step + 1 in valued:
                value = discount ** (step + 1) * (self._values(copies) * shares).sum(axis=1)
                total += np.where(earned, earned, value)
        if places is not None:
            places.append(copies.places(mine))
        return np.asarray(total / len(valued)).reshape(-1, candidates)

    def _steps(self, seconds: float) -> int:
        return max(round(seconds * self._rate), 1)
