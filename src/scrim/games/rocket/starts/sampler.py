"""Draws starts by weight."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket import field
from scrim.games.rocket.adapters.batch import RLGymMatch
from scrim.games.rocket.adapters.origins import origin_of
from scrim.games.rocket.parts import make_part
from scrim.games.rocket.scoreboard import mid_game
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.starts.files import FileStart, is_file
from scrim.games.rocket.starts.mutators import RLGymStart
from scrim.games.rocket.state import State
from scrim.settings import value_at
from scrim.usercode.parts import Part, Weighted, options_of, weight_of

BLOCK = 256  # starts are made many at a time, since a match or two needs one at most steps

Deck: TypeAlias = Callable[[int | None], Floats]  # gives a row, for this match of the batch


class StartSampler:
    def __init__(
        self,
        starts: Mapping[str, Weighted],
        teams: Ints,
        rng: np.random.Generator,
        in_mid_game: bool = False,
        before_start: Callable[[int | None], RLGymMatch] = lambda match: RLGymMatch(),
    ) -> None:
        self._before_start = before_start
        self._teams = teams
        self._rng = rng
        self._in_mid_game = in_mid_game
        self._known: dict[str, tuple[dict[str, Any], Deck]] = {}  # with its options
        self.configure(starts, in_mid_game)

    def configure(self, starts: Mapping[str, Weighted], in_mid_game: bool) -> None:
        """A start whose options are unchanged keeps its deck."""
        known = self._known if in_mid_game == self._in_mid_game else {}
        self._in_mid_game, self._known = in_mid_game, {}
        for name, entry in starts.items():
            options = options_of(entry)
            same = name in known and known[name][0] == options
            self._known[name] = known[name] if same else (options, self._new_deck(name, options))
        self._weights = [weight_of(entry) for entry in starts.values()]
        self._decks = [deck for _, deck in self._known.values()]

    def sample(self, count: int, steps: int, matches: Sequence[int] = ()) -> Floats:
        """The state rows of `count` new episodes, which may be for these matches of a batch."""
        edges = np.cumsum([value_at(weight, steps) for weight in self._weights])
        drawn = edges.searchsorted(self._rng.random(count) * edges[-1], side="right")
        return np.array([self._decks[start](match) for start, match in zip_longest(drawn, matches)])

    def _new_deck(self, name: str, options: dict[str, Any]) -> Deck:
        if not is_file(name) and (origin := origin_of("start", name, options)):
            part = Part("start", name, RLGymStart(origin, self._before_start), {})
            self._block(part, 1, None)
            return lambda match: self._block(part, 1, match)[0]
        part = (
            Part("start", name, FileStart(name, self._teams), {})
            if is_file(name)
            else make_part("start", name, STARTS, options)
        )
        # The first block now, so that a faulty start is found before it is due.
        deck = self._deck(part, self._block(part))
        return lambda match: next(deck)

    def _deck(self, part: Part, first: Floats) -> Iterator[Floats]:
        yield from first
        while True:
            yield from self._block(part)

    def _block(self, part: Part, count: int = BLOCK, *more: object) -> Floats:
        state = State.blank(count, self._teams)
        if self._in_mid_game:
            mid_game(state, self._rng)
        part(state, self._rng, *more)
        return playable(part, state)


def playable(start: Part, state: State) -> Floats:
    """The same as `ready`, once what this start has made is checked."""
    if not np.isfinite(state.data).all():
        raise start.fault("gave NaN or infinity")
    if problem := state.why_unplayable():
        raise start.fault(f"cannot be played: {problem}")
    return ready(state)


def ready(state: State) -> Floats:
    """The rows of placed matches, made fit to be loaded."""
    # RocketSim leaves a ball with no velocity at all hanging in the air.
    still = ~state.ball.velocity.any(axis=1) & (state.ball.position[:, 2] > field.BALL_REST_Z + 1)
    state.ball.velocity[still, 2] = -0.1
    state.tick = state.goal = state.cars.drill = 0
    for name in state.cars.EVENTS:
        setattr(state.cars, name, 0)
    return state.data
