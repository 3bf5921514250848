import numpy as np
from pytest import approx

from scrim.metrics import MetricsAccumulator


def test_a_spread_is_that_of_all_workers_values_together():
    values = np.random.default_rng(0).normal(1000, 3, 100).astype(np.float32)
    merged = MetricsAccumulator()
    for part in np.split(values, [0, 7, 60]):
        (own := MetricsAccumulator()).add_spread("reward", part)
        merged.merge(own)
    assert merged.summary() == approx({"reward": values.mean(), "reward_std": values.std()})
