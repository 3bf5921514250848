"""Normalises each advantage by how widely advantages spread in its state.

Luck decides much more in a challenge in front of the goal than on the way there, and its noise
drowns what calm states could teach. A weight that depends on the state alone leaves each state's
best action as it is. The spread is a linear fit to the critic's last layer, made for each update.
"""

import torch
from torch import Tensor

MOST_FEATURES = 256
ROWS_A_FEATURE = 48  # with many fewer, a step's own luck would set its weight
FLOOR = 0.1  # of the mean size of an advantage, which keeps its logarithm finite
RIDGE = 1e-4
WIDEST = 5.0  # no state counts more than this, or less than its inverse
OUTLIER = 3.0  # deviations


def inverse_spreads(features: Tensor, advantages: Tensor) -> Tensor:
    """(steps,) from (steps, features) and (steps,): 1 ÷ the usual size of an advantage there."""
    features = features[:, : len(features) // ROWS_A_FEATURE]
    # Odd, so that the sample does not always fall on the same seat of a match.
    stride = len(features) // (MOST_FEATURES * ROWS_A_FEATURE) | 1
    x, sizes = features[::stride], advantages[::stride].abs()
    y = (sizes / (sizes.mean() + 1e-12) + FLOOR).log()
    middle = x.mean(dim=0)
    x = x - middle
    gram = (x.T @ x).double()
    gram.diagonal().add_(RIDGE * gram.diagonal().mean() + 1e-9)
    # Unlike `solve`, it reads nothing back from a GPU.
    fit = torch.linalg.solve_ex(gram, (x.T @ y).double()).result.float()
    scales: Tensor = (middle @ fit - features @ fit).exp().clamp(1 / WIDEST, WIDEST)
    return scales


def normalised(advantages: Tensor, scales: Tensor) -> Tensor:
    """The scaled advantages. The few that are still far out would be most of the noise."""
    scaled = advantages * scales
    limit = OUTLIER * scaled.square().mean().sqrt()
    return scaled.clamp(-limit, limit)
