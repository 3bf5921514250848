"""How the cars of a match share their rewards."""

import numpy as np

from scrim.arrays import Floats, Ints


def sharing_matrix(teams: Ints, team_spirit: float, zero_sum: float) -> Floats:
    """(cars, cars) S, such that `rewards @ S` gives each car

    (1 − team_spirit) × its own + team_spirit × its team's mean − zero_sum × the opponents' mean.
    """
    same = teams[:, None] == teams
    team_mean = same / same.sum(axis=0)
    opponents_mean = ~same / np.maximum((~same).sum(axis=0), 1)
    own = np.eye(len(teams))
    matrix = (1 - team_spirit) * own + team_spirit * team_mean - zero_sum * opponents_mean
    return np.asarray(matrix, np.float32)
