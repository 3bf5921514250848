"""The actions that a search tries."""

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.games.spaces import ActionSpace

# Taken off the logit of an action that is like one already picked, and of one that is the same.
SAMENESS, REPEAT = 3.0, 1000.0


def perturbed(outputs: Floats, temperature: float, rng: np.random.Generator) -> Floats:
    """Logits whose likeliest action is a draw from the policy at this temperature."""
    return outputs + temperature * rng.gumbel(size=outputs.shape) if temperature else outputs


def likeliest(space: ActionSpace, outputs: Floats, count: int) -> tuple[Ints, Floats]:
    """(rows, count, axes) actions, the likeliest first, and (rows, count) their logits' sums.

    It gives fewer where there are not so many.
    """
    rows = np.arange(len(outputs))[:, None]
    actions, sums = np.zeros((len(outputs), 1, 0), np.int64), np.zeros((len(outputs), 1))
    for logits in space.axes(outputs):
        joint = (sums[:, :, None] + logits[:, None]).reshape(len(outputs), -1)
        best = np.argsort(-joint, axis=1, kind="stable")[:, :count]
        so_far, choice = np.divmod(best, logits.shape[1])
        actions = np.concatenate([actions[rows, so_far], choice[..., None]], axis=-1)
        sums = joint[rows, best]
    return actions, sums


def varied(logits: Floats, effects: Floats, count: int) -> Ints:
    """(rows, count) places among some actions: likely ones, but each unlike those before it.

    `effects` are (rows, actions, numbers), and lie close together for actions that do the same.
    """
    rows, logits, picks = np.arange(len(logits)), logits.copy(), []
    for _ in range(min(count, logits.shape[1])):
        picks.append(pick := logits.argmax(axis=1))
        gaps = abs(effects - effects[rows, pick, None]).sum(axis=-1)
        logits -= np.where(gaps, SAMENESS * np.exp(-gaps), REPEAT)
        logits[rows, pick] = -np.inf
    return np.stack(picks, axis=1)


def logits_of(space: ActionSpace, outputs: Floats, actions: Ints) -> Floats:
    """(rows,) from (rows, axes) actions."""
    firsts = np.cumsum([0, *space.choices[:-1]])
    return np.asarray(np.take_along_axis(outputs, actions + firsts, axis=1).sum(axis=1))
