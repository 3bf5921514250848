"""A game of one step: answer the cue that one of up to three entities carries."""

import numpy as np
import torch


class Quiz:
    teams = (0,)
    actions = 3

    def __init__(self, count, rng, masked=False):
        self.count, self.rng, self.masked = count, rng, masked

    def reset(self, which):
        self.cue, self.slot = self.rng.integers(3, size=(2, self.count))

    def observe(self):
        rows = np.arange(self.count)
        entities, present = np.zeros((self.count, 1, 3, 3)), np.zeros((self.count, 1, 3))
        entities[rows, 0, self.slot, self.cue] = present[rows, 0, self.slot] = 1
        seen = {"self": np.ones((self.count, 1, 1)), "entities": entities, "present": present}
        if self.masked:  # the right answer
            seen["action_mask"] = self.cue[:, None, None] != [0, 1, 2]
        return seen

    def error(self, actions):
        if actions.dtype.kind == "f":
            return abs(actions[:, 0] - (self.cue - 1) * 0.6)
        return (actions.reshape(self.count, -1) != self.best(actions.ndim)).mean(axis=1)

    def best(self, ndim):
        return np.stack([self.cue, self.cue % 2], axis=1)[:, :ndim]

    def step(self, actions):
        return -self.error(actions[:, 0]), True, False


class Summed(torch.nn.Module):
    def __init__(self, shapes, width):
        super().__init__()
        self.layer, self.unused = torch.nn.Linear(3, width), torch.nn.Linear(1, 1)

    def forward(self, parts):
        return self.layer(parts["entities"].sum(dim=1)).tanh()
