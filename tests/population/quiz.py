"""A duel that is learned in a few hundred steps: who repeats more of three cues wins."""

import numpy as np


class Quiz:
    teams = (0, 1)
    actions = 4

    def __init__(self, count, rng):
        self.rng = rng
        self.cues = rng.integers(self.actions, size=(count, 2))
        self.asked = np.zeros(count, int)

    def reset(self, which):
        self.asked[which] = 0

    def observe(self):
        return np.eye(self.actions)[self.cues]

    def step(self, answers):
        right = answers == self.cues
        self.cues = self.rng.integers(self.actions, size=self.cues.shape)
        self.asked += 1
        return 1.0 * right, self.asked >= 3, False


class Solitaire(Quiz):
    teams = (0, 0)
