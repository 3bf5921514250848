"""Keeps up with the runs that the players come from, away from the match's own thread."""

import threading
from collections.abc import Callable, Sequence
from typing import Self

from scrim.base.errors import ScrimError
from scrim.league.entrants import Entrant
from scrim.league.match import Venue
from scrim.viewer.match.lineup import seat_entrant
from scrim.viewer.match.live import LiveMatch
from scrim.viewer.match.sources import Source, ratings_of

POLL_SECONDS = 2.0


class Follower:
    """`entrants` are the first of the match's occupants, in their order."""

    def __init__(
        self, live: LiveMatch, entrants: Sequence[Entrant], venue: Venue, say: Callable[[str], None]
    ) -> None:
        self._live = live
        self._venue = venue
        self._say = say
        self._sources = [Source.of(entrant) for entrant in entrants]
        self._policies = {n: e.policy for n, e in enumerate(entrants) if e.policy}
        self._occupants = live.occupants[: len(entrants)]
        self._stamps: dict[int, tuple[int, int] | None] = {}
        self._trouble = ""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Self:
        self.catch_up()
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        self._thread.join()

    def catch_up(self) -> None:
        for index in self._policies:
            self._try(self._take_up, index)
        self._try(self._rate)

    def _follow(self) -> None:
        while not self._closing.wait(POLL_SECONDS):
            self.catch_up()

    def _try(self, step: Callable[..., None], *arguments: int) -> None:
        try:
            step(*arguments)
        except (ScrimError, OSError) as error:
            if str(error) != self._trouble:
                self._say(f"The match goes on as it is: {error}")
            self._trouble = str(error)

    def _take_up(self, index: int) -> None:
        source, old = self._sources[index], self._occupants[index]
        if not source.file or (stamp := source.stamp()) == self._stamps.get(index):
            return
        entrant, first = Entrant.load(source.file, source.spec), index not in self._stamps
        self._stamps[index] = stamp
        if not entrant.policy or (first and entrant.policy.steps == old.steps):
            return
        entrant.try_out(self._policies[index].game, self._venue.mode)
        new = seat_entrant(entrant, old.seats.tolist(), self._venue, entrant.policy.steps)
        new.rating, self._occupants[index] = old.rating, new
        self._live.substitute(index, new)
        self._say(f"{new.name} now plays its policy of {new.steps:,} steps.")

    def _rate(self) -> None:
        ratings = ratings_of(self._sources, self._venue.mode, not self._venue.temperature)
        for occupant, rating in zip(self._occupants, ratings, strict=True):
            occupant.rating = rating
