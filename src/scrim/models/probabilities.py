"""How far a policy is from its teachers, whose wishes are `ActionSpace.probabilities`."""

from torch import Tensor

from scrim.games.spaces import ActionSpace
from scrim.models.distributions import NEVER, Gaussian

LEAST_VARIANCE = 0.05**2


def teacher_kl(actions: ActionSpace, outputs: Tensor, teacher_probs: Tensor) -> Tensor:
    """(rows,): KL(teacher ‖ policy). A choice that the policy's mask rules out is left aside."""
    if actions.floats:
        mean, log_deviation = Gaussian().parameters(outputs)
        wanted, squares = teacher_probs.chunk(2, dim=1)
        variance = (squares - wanted**2).clamp(min=LEAST_VARIANCE)
        spread = (variance + (wanted - mean) ** 2) / (2 * log_deviation).exp()
        return (log_deviation + (spread - variance.log() - 1) / 2).sum(dim=1)
    total = outputs.new_zeros(len(outputs))
    axes = (tensor.split_with_sizes(actions.choices, dim=1) for tensor in (outputs, teacher_probs))
    for logits, wanted in zip(*axes, strict=True):
        wanted = wanted * (logits > NEVER / 2)
        wanted = wanted / wanted.sum(dim=1, keepdim=True).clamp(min=1e-9)
        total = total + (wanted * ((wanted + 1e-12).log() - logits.log_softmax(dim=1))).sum(dim=1)
    return total
