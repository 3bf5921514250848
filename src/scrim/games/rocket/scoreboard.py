"""The score and the clock: where a game might stand, and who is likely to win it."""

import math

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.rocket.state import GAME_SECONDS, State

GOALS_A_MINUTE = (1.0, 0.6, 0.45, 0.45)  # of each team, by its size
GOAL_AREA = 642.775 * 880
FLOOR_AREA = 4 * 5120 * 4096 - 1152**2
LAST_CHANCE = GOAL_AREA / (2 * GOAL_AREA + FLOOR_AREA)  # that a ball in the air at 0:00 goes in
GOALS = np.arange(24)
LOG_FACTORIALS = np.array([math.lgamma(goals + 1) for goals in GOALS])


def goals_a_second(teams: Ints) -> float:
    return GOALS_A_MINUTE[np.bincount(teams).max() - 1] / 60


def mid_game(state: State, rng: np.random.Generator) -> None:
    """Draws each match a moment of a game, overtime as often as games go to it."""
    rate, count = goals_a_second(state.teams), len(state)
    final = rng.poisson(rate * GAME_SECONDS, (count, 2))
    state.overtime = overtime = final[:, 0] == final[:, 1]
    played = rng.uniform(0, GAME_SECONDS, count)
    state.seconds_left = np.where(overtime, 0, GAME_SECONDS - played)
    so_far = rng.poisson(rate * played[:, None], (count, 2))
    state.score = np.where(overtime[:, None], final, so_far).astype(np.float32)


def blue_win_probability(state: State) -> Floats:
    """(matches,), where the goal difference over the time left is Skellam."""
    mean = goals_a_second(state.teams) * state.seconds_left[:, None].astype(float)
    chances = np.exp(GOALS * np.log(np.maximum(mean, 1e-300)) - mean - LOG_FACTORIALS)
    lead = state.score[:, 0] - state.score[:, 1]
    final = np.clip(lead[:, None, None] + GOALS[:, None] - GOALS, -2, 2).astype(np.int64)
    at_zero = np.array([0, LAST_CHANCE / 2, 0.5, 1 - LAST_CHANCE / 2, 1])[final + 2]
    likely = np.einsum("mi,mij,mj->m", chances, at_zero, chances)
    decided = (state.overtime > 0) | ((state.seconds_left == 0) & state.over)
    return np.asarray(np.where(decided, (1 + np.sign(lead)) / 2, likely), np.float32)
