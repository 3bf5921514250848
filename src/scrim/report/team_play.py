"""How the cars of one team play together."""

import numpy as np

from scrim.arrays import Flags
from scrim.games.rocket.rewards.teamwork import pass_, spacing
from scrim.games.rocket.vectors import dot, norm, unit
from scrim.report.causes import OWN_GOAL
from scrim.report.traces import Trace

COMMIT_DISTANCE, COMMIT_SPEED = 700, 500
COMMIT_GAP_SECONDS = 1.0  # with less between them, two double commits are one
CROWDED = 1500
PASS_DISTANCE, PASS_SECONDS = 800, 4


def double_commits(trace: Trace) -> Flags:
    """(steps,): where two of blue's cars begin to go for the ball together."""
    state = trace.state
    going = dot(state.cars.velocity, unit(state.to_ball)) > COMMIT_SPEED
    going &= (norm(state.to_ball) < COMMIT_DISTANCE) & _playing(trace)
    steps = np.flatnonzero(going.sum(axis=1) >= 2)
    begins = np.zeros(len(state), bool)
    begins[steps] = np.diff(trace.seconds[steps], prepend=-np.inf) > COMMIT_GAP_SECONDS
    return begins


def crowded(trace: Trace) -> Flags:
    """(steps,): where two of blue's cars are close together."""
    return np.asarray((spacing(trace.state, CROWDED)[:, trace.teams == 0] < 0).any(axis=1))


def nobody_back(trace: Trace) -> Flags:
    """(steps,): where the ball is nearer to blue's goal than all of its cars, seen from above."""
    cars, ball = (
        norm((body.position - OWN_GOAL) * [1, 1, 0])
        for body in (trace.state.cars, trace.state.ball)
    )
    return np.asarray(~((cars < ball[:, None]) & _playing(trace)).any(axis=1))


def passes(trace: Trace) -> Flags:
    """(steps,): where one of blue's cars receives a pass."""
    made = pass_(trace.state, PASS_DISTANCE, PASS_SECONDS)
    return np.asarray((made[:, trace.teams == 0] > 0).any(axis=1))


def _playing(trace: Trace) -> Flags:
    return np.asarray((trace.teams == 0) & ~trace.state.cars.demolished)
