"""Keeps up with the runs that the players come from, away from the match's own thread."""

import threading
from collections.abc import Callable, Mapping
from typing import Self

from scrim.errors import ScrimError
from scrim.players.loaded import LoadedPlayer
from scrim.viewer.match.casting import Casting
from scrim.viewer.match.occupant import SeatedPlayer
from scrim.viewer.match.sources import Source, ratings_of

POLL_SECONDS = 2.0


class PolicyReloader:
    """Seats the named players, and inside a `with` block renews their policies and ratings."""

    def __init__(self, casting: Casting, seats: Mapping[str, list[int]]) -> None:
        self.substitute: Callable[[SeatedPlayer], None] = lambda _: None  # is given each new policy
        self._casting = casting
        self._sources = {spec: Source.of(casting.players[spec]) for spec in seats}
        self.occupants = {
            spec: casting.loaded(casting.players[spec], source, seats[spec])
            for spec, source in self._sources.items()
        }
        self._stamps: dict[str, tuple[int, int] | None] = {}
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
        for spec in self._sources:
            self._try(self._take_up, spec)
        self._try(self._rate)

    def _follow(self) -> None:
        while not self._closing.wait(POLL_SECONDS):
            self.catch_up()

    def _try(self, step: Callable[..., None], *arguments: str) -> None:
        try:
            step(*arguments)
        except (ScrimError, OSError) as error:
            if str(error) != self._trouble:
                self._casting.log(f"The match goes on as it is: {error}")
            self._trouble = str(error)

    def _take_up(self, spec: str) -> None:
        casting, source, old = self._casting, self._sources[spec], self.occupants[spec]
        begun_with = casting.players[spec].policy
        if not (source.file and begun_with) or (stamp := source.stamp()) == self._stamps.get(spec):
            return
        loaded, first_look = LoadedPlayer.load(source.file, spec), spec not in self._stamps
        self._stamps[spec] = stamp
        if not loaded.policy or (first_look and loaded.policy.steps == old.steps):
            return
        loaded.try_out(begun_with.game, casting.match_config.mode)
        self.occupants[spec] = new = casting.loaded(loaded, source, old.seats.tolist())
        new.rating = old.rating
        self.substitute(new)
        casting.log(f"{new.name} now plays its policy of {new.steps:,} steps.")

    def _rate(self) -> None:
        match_config = self._casting.match_config
        ratings = ratings_of(
            list(self._sources.values()), match_config.mode, not match_config.temperature
        )
        for occupant, rating in zip(self.occupants.values(), ratings, strict=True):
            occupant.rating = rating
