"""Two players race for a coin on a grid. One object plays a whole batch of matches."""

import numpy as np

MOVES = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])


class CoinRace:
    teams = (0, 1)  # the side of each seat
    actions = len(MOVES)

    def __init__(self, count: int, rng: np.random.Generator, size: int = 7) -> None:
        self.rng, self.size = rng, size
        self.players = np.zeros((count, 2, 2), int)  # relative to the coin
        self.steps = np.zeros(count, int)

    def reset(self, which: np.ndarray) -> None:
        """Begins the flagged matches anew."""
        shape = self.players[which].shape
        signs = self.rng.choice([-1, 1], shape)
        self.players[which] = signs * self.rng.integers(1, self.size, shape)
        self.steps[which] = 0

    def observe(self) -> np.ndarray:
        """(matches, seats, 4): where each player is, and then its rival."""
        return np.concatenate([self.players, self.players[:, ::-1]], axis=2) / self.size

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (matches, seats) rewards, the matches that ended, and those that were cut off."""
        self.players = (self.players + MOVES[actions]).clip(-self.size, self.size)
        self.steps += 1
        there = ~self.players.any(axis=2)
        return 1.0 * there - there[:, ::-1], there.any(axis=1), self.steps >= 50
