"""A running mean and deviation."""

import numpy as np

from scrim.arrays import Array, Floats


class RunningMeanStd:
    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        self.count = np.zeros(())  # or one for each, where some quantities are newer than others
        self.mean = np.zeros(shape)
        self.variance = np.ones(shape)

    def update(self, values: Floats) -> None:
        """Takes in (n, *shape) values, unless one of them is not finite."""
        if not len(values) or not np.isfinite(values).all():
            return
        mean, variance = values.mean(axis=0, dtype=np.float64), values.var(axis=0, dtype=np.float64)
        self.count = self.count + len(values)
        new, gap = len(values) / self.count, mean - self.mean
        self.mean = self.mean + new * gap
        self.variance = (1 - new) * self.variance + new * variance + new * (1 - new) * gap**2

    def deviation(self, floor: float) -> Floats:
        """The deviation, or 1 for a quantity that has yet to vary by `floor`."""
        return np.where(self.variance > floor**2, np.sqrt(self.variance), 1.0)

    def arrays(self) -> dict[str, Array]:
        return {name: np.asarray(getattr(self, name)) for name in ("count", "mean", "variance")}

    def restore(self, arrays: dict[str, Array]) -> None:
        self.count, self.mean, self.variance = arrays["count"], arrays["mean"], arrays["variance"]
