"""Refuses a user's network whose answer depends on more than one observation."""

import copy

import torch

from scrim.errors import UserError
from scrim.models.actor_critic import Actor
from scrim.usercode.imports import unpinned, user_code_errors

ROWS = 5
TOLERANCE = 1e-4  # of the largest feature; matrix products round differently by a row's place


def require_stateless(actor: Actor) -> None:
    """Training shuffles steps, and an export freezes any state, so both would go wrong."""
    if not actor.model_spec.settings.code:
        return
    name, space = unpinned(actor.model_spec.settings.network), actor.model_spec.observation_space
    generator = torch.Generator().manual_seed(0)
    first, other = torch.rand(2, ROWS, space.inputs.size, generator=generator).round_().add_(1)
    with user_code_errors(f"The network {name}"), torch.no_grad():
        encoder = copy.deepcopy(actor.trunk.encoder)
        assert encoder is not None
        mixed = torch.cat([first[:1], other[1:]])
        before, _, again, among_others = (
            encoder(space.inputs.split(batch.clone())).clone()
            for batch in (first, other, first, mixed)
        )
    limit = TOLERANCE * float(before.abs().max())
    if (before - again).abs().max() > limit:
        raise UserError(
            f"The network {name} gave two different answers for the same observations, so it keeps "
            "state or draws random numbers. Scrim cannot train or export that: it shuffles steps "
            "and mixes matches in a batch. For memory, use an observation class with reset()."
        )
    if (before[0] - among_others[0]).abs().max() > limit:
        raise UserError(
            f"The network {name} mixes the rows of a batch, so its answer for one observation "
            "depends on the others. Check the axis of each mean, softmax, RNN and attention layer "
            "(batch_first=True)."
        )
