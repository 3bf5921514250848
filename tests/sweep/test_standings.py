from dataclasses import replace

import numpy as np
from pytest import approx

from scrim.sweep.plan import OTHERS, STAGES, Plan
from scrim.sweep.standings import MEAN, Standings

PLAN = Plan({}, ["base", "a", "b"], [0], 0, 100, None, ["necto"], ".", "1v1", 512, 1)


def record(variant, share, stage=STAGES, seed=0, opponent="necto", reach=0.04):
    return {
        "variant": variant,
        "seed": seed,
        "stage": stage,
        "opponent": opponent,
        "among_variants": opponent != "necto",
        "share": [share, share - reach, share + reach],
        "trained": {variant: [100, 1.0]},
    }


def verdicts(plan, records):
    return {row["variant"]: row["verdict"] for row in Standings(plan, records).rows({})}


def test_a_difference_is_called_only_where_the_intervals_part():
    records = [record("base", 0.3), record("a", 0.35), record("b", 0.45)]
    found = verdicts(PLAN, records)
    assert found == {"b": "better than base", "a": "within the noise", "base": ""}
    assert list(found) == ["b", "a", "base"]


def test_clear_losers_stop_from_half_way_and_the_base_never_does():
    shares = {"base": 0.1, "a": 0.2, "b": 0.4}
    records = [record(v, share, stage) for v, share in shares.items() for stage in (1, 2)]
    assert [Standings(PLAN, records).losers(stage) for stage in (1, 2)] == [[], ["a"]]


def test_a_match_between_variants_counts_for_both():
    plan = replace(PLAN, variants=["base", "a"])
    records = [record("base", 0.3), record("a", 0.3), record("a", 0.7, opponent="base")]
    base = Standings(plan, records).at(STAGES)["base"]
    assert base[OTHERS] == approx((0.3, 0.26, 0.34))
    assert base[MEAN][0] == approx(0.3)


def test_equal_variants_whose_seeds_differ_are_seldom_told_apart():
    plan, rng = replace(PLAN, seeds=[0, 1]), np.random.default_rng(0)

    def called():
        records = [
            record(variant, rng.normal(0.4, 0.06), seed=seed, reach=0.02)
            for variant in plan.variants
            for seed in plan.seeds
        ]
        return verdicts(plan, records)["a"] != "within the noise"

    assert np.mean([called() for _ in range(300)]) < 0.05
