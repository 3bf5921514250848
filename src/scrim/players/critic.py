"""A policy's critic, ready to value matches."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scrim.arrays import Floats
from scrim.errors import UserError
from scrim.games.protocol import Game
from scrim.games.registry import open_game
from scrim.usercode.imports import is_reference, require_not_installed

if TYPE_CHECKING:
    from scrim.models.actor_critic import Network
    from scrim.models.policy import Policy


@dataclass(frozen=True)
class Critic:
    network: "Network"
    game: Game[Any]  # the policy's, with the critic's extras
    unit: float  # the reward that an output of 1 stands for
    deviation: float  # of the returns that it learned from, as a reward

    @classmethod
    def of(cls, policy: "Policy", for_search: bool = False) -> "Critic":
        saved = policy.critic
        assert saved
        for reference in filter(is_reference, saved.extras):
            require_not_installed(reference)
        game = open_game(policy.critics_game)
        try:
            network = saved.network(policy.settings, game, for_search)
        except ValueError as error:
            raise UserError(f"The critic does not fit its observation: {error}.") from error
        return cls(network, game, saved.unit, saved.deviation)

    def values(self, matches: Any) -> Floats:
        """(count, seats), in deviations of the returns."""
        outputs = self.network.outputs(self.game.observe(matches))
        return outputs.reshape(matches.count, -1) * (self.unit / self.deviation)
