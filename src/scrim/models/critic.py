"""A trained critic, as a policy's file carries it for search and for training on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrim.arrays import Array
from scrim.games.protocol import Game
from scrim.models.actor_critic import ModelSpec, Network
from scrim.models.normalisation import RunningMeanStd
from scrim.models.settings import PolicySettings
from scrim.models.weights import load_weights, require_same_shapes
from scrim.storage.bundle import Bundle, prefixed
from scrim.usercode.imports import is_reference, pinned
from scrim.usercode.snapshot import Snapshot

UNIT = "reward_unit"


@dataclass(frozen=True)
class SavedCritic:
    """Only arrays, so that a policy that just plays neither builds it nor runs its extras' code."""

    weights: Mapping[str, Array]
    returns: Mapping[str, Array]  # the statistics that rewards are scaled by
    unit: float  # the reward that an output of 1 stands for
    extras: Sequence[str] = ()  # game.critic_extras, which a loaded policy's game leaves out
    # Other weights, which predict goals alone. `scripts/search_critic.py` makes them.
    for_search: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def in_bundle(cls, bundle: Bundle, code: Snapshot) -> "SavedCritic | None":
        """None where there is none, or one that has never been trained."""
        weights, returns = bundle.under("critic"), bundle.under("returns")
        if not (weights and returns and returns["count"] > 0):
            return None
        scaled = bundle.metadata.get("config", {}).get("ppo", {}).get("scale_rewards", True)
        unit = bundle.metadata.get(UNIT, _deviation(returns) if scaled else 1)
        extras = bundle.metadata["game"].get("critic_extras", [])
        extras = [pinned(name, code) if is_reference(name) else name for name in extras]
        return cls(weights, returns, float(unit), extras, bundle.under("search_critic"))

    @property
    def deviation(self) -> float:
        """Of the returns, as a reward."""
        return _deviation(self.returns)

    def bundle(self) -> Bundle:
        arrays = prefixed("critic", dict(self.weights)) | prefixed("returns", dict(self.returns))
        return Bundle({UNIT: self.unit}, arrays | prefixed("search_critic", dict(self.for_search)))

    def network(self, settings: PolicySettings, game: Game[Any], for_search: bool) -> Network:
        """`game` must have the extras. Raises ValueError if the weights do not fit."""
        network = ModelSpec.of(settings, game).networks(seed=0)[1]
        weights = self.for_search if for_search and self.for_search else self.weights
        require_same_shapes(network, weights)
        load_weights(network, weights)
        return network


def _deviation(returns: Mapping[str, Array]) -> float:
    (scale := RunningMeanStd()).restore(dict(returns))
    return float(scale.deviation(1e-4))
