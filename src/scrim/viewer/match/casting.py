"""Makes the occupants of a match's seats."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from scrim.errors import UserError
from scrim.games.registry import open_game
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig
from scrim.usercode.imports import require_not_installed
from scrim.viewer.match.mind import PolicyInspector
from scrim.viewer.match.occupant import SeatedPlayer
from scrim.viewer.match.person import Person
from scrim.viewer.match.sources import Source
from scrim.viewer.renderers.registry import web_renderer


class Casting:
    """`entrants` are those that the venue was chosen for."""

    def __init__(
        self,
        match_config: MatchConfig,
        players: Mapping[str, LoadedPlayer],
        seed: int,
        log: Callable[[str], None],
    ) -> None:
        self.match_config = match_config
        self.players = players
        self.log = log
        self._rng = np.random.default_rng(seed)
        self._told: set[str] = set()
        # Whoever has no rewards of its own is shown those of the policy whose game this is.
        self._host = next((loaded for loaded in players.values() if loaded.policy), None)

    def loaded(self, loaded: LoadedPlayer, source: Source, seats: Sequence[int]) -> SeatedPlayer:
        match_config, policy = self.match_config, loaded.policy
        player = loaded.player(
            match_config.game, match_config.temperature, int(self._rng.integers(2**63))
        )
        game = open_game(policy.game) if policy else match_config.game
        coached = self._can_coach(loaded if policy else self._host)
        occupant = SeatedPlayer(source.name, np.array(seats), player, game, coached)
        if policy:
            occupant.mind, occupant.steps = (
                PolicyInspector(policy.actor, source.critic(policy)),
                policy.steps,
            )
        return occupant

    def person(self, seats: Sequence[int]) -> SeatedPlayer:
        game = self.match_config.game
        coached = self._can_coach(self._host)
        return SeatedPlayer("You", np.array(seats), Person(web_renderer(game)), game, coached)

    def _can_coach(self, loaded: LoadedPlayer | None) -> bool:
        """Loading a policy vets only the code that it plays with, and needs no other."""
        if not (loaded and loaded.policy):
            return True
        try:
            for reference in loaded.policy.game.code:
                require_not_installed(reference)
        except UserError as error:
            if loaded.spec not in self._told:
                self.log(f"The rewards of {loaded.spec} will not be shown. {error}")
            self._told.add(loaded.spec)
            return False
        return True
