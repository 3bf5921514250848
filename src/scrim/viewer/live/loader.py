"""Seats the named players, and keeps up with the runs that they come from."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from scrim.errors import ScrimError, UserError
from scrim.games.registry import open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.usercode.imports import require_not_installed
from scrim.viewer.live.inspector import PolicyInspector
from scrim.viewer.live.person import Person
from scrim.viewer.live.player_files import PlayerFiles, ratings_of
from scrim.viewer.live.seated import SeatedPlayer
from scrim.viewer.renderers.registry import web_renderer

POLL_SECONDS = 2.0


class PlayerLoader:
    """Inside a `with` block, a thread of its own reloads the players' policies and ratings."""

    def __init__(
        self,
        match_config: MatchConfig,
        loaded: Mapping[str, LoadedPlayer],
        seats: Mapping[str, list[int]],
        seed: int,
        log: Callable[[str], None],
    ) -> None:
        self.substitute: Callable[[SeatedPlayer], None] = lambda _: None  # is given each new policy
        self._config = match_config
        self._loaded = loaded
        self._log = log
        self._rng = np.random.default_rng(seed)
        self._logged: set[str] = set()
        # Whoever has no rewards of its own is shown those of the policy whose game this is.
        self._first_policy = next((player for player in loaded.values() if player.policy), None)
        self._files = {spec: PlayerFiles.of(loaded[spec]) for spec in seats}
        self.players = {spec: self._seat(spec, loaded[spec], seats[spec]) for spec in seats}
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)

    def __enter__(self) -> Self:
        self.reload()
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.set()
        self._thread.join()

    def person(self, seats: Sequence[int]) -> SeatedPlayer:
        game = self._config.game
        rewards = game if self._may_run_rewards(self._first_policy) else None
        return SeatedPlayer("You", np.array(seats), Person(web_renderer(game)), game, rewards)

    def reload(self) -> None:
        for spec in self._files:
            self._try(self._reload_policy, spec)
        self._try(self._reload_ratings)

    def _seat(self, spec: str, loaded: LoadedPlayer, seats: Sequence[int]) -> SeatedPlayer:
        config, policy, files = self._config, loaded.policy, self._files[spec]
        player = loaded.player(config.game, config.temperature, int(self._rng.integers(2**63)))
        game = open_game(policy.game) if policy else config.game
        rewards = game if self._may_run_rewards(loaded if policy else self._first_policy) else None
        seated = SeatedPlayer(files.name, np.array(seats), player, game, rewards)
        if policy:
            seated.inspector = PolicyInspector.of(policy)
            seated.steps = policy.steps
        return seated

    def _may_run_rewards(self, loaded: LoadedPlayer | None) -> bool:
        """Loading a policy checks only the code that it plays with, and not its rewards."""
        if loaded and loaded.policy:
            try:
                for reference in loaded.policy.game.code:
                    require_not_installed(reference)
            except UserError as error:
                self._log_once(f"The rewards of {loaded.spec} will not be shown. {error}")
                return False
        return True

    def _poll(self) -> None:
        while not self._closing.wait(POLL_SECONDS):
            self.reload()

    def _try(self, step: Callable[..., None], *arguments: str) -> None:
        try:
            step(*arguments)
        except (ScrimError, OSError) as error:
            self._log_once(f"The match goes on as it is: {error}")

    def _log_once(self, message: str) -> None:
        if message not in self._logged:
            self._logged.add(message)
            self._log(message)

    def _reload_policy(self, spec: str) -> None:
        files, old, original = self._files[spec], self.players[spec], self._loaded[spec].policy
        if not (files.file and original) or (stamp := files.stamp()) == self._stamps.get(spec):
            return
        loaded = LoadedPlayer.load(files.file, spec).in_built_in_game()
        loaded = replace(loaded, modifiers=self._loaded[spec].modifiers)
        first_look = spec not in self._stamps
        self._stamps[spec] = stamp
        if not loaded.policy or (first_look and loaded.policy.steps == old.steps):
            return
        loaded.try_out(original.game, self._config.mode)
        self.players[spec] = new = self._seat(spec, loaded, old.seats.tolist())
        new.rating = old.rating
        self.substitute(new)
        self._log(f"{new.name} now plays its policy of {new.steps:,} steps.")

    def _reload_ratings(self) -> None:
        greedy = not self._config.temperature
        ratings = ratings_of(list(self._files.values()), self._config.mode, greedy)
        for player, rating in zip(self.players.values(), ratings, strict=True):
            player.rating = rating
