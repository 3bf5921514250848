import math
from collections import Counter

import pytest
from pytest import approx

from scrim.rollouts.mode_mix import ModeMix
from tests.running import metrics, train

WIDTHS = {"1v1": 2, "2v2": 4, "3v3": 6}


def results(weights, seats, length, count, filled=lambda mode: 1):
    """The steps of each mode in each result, and how often new matches were made."""
    mix, matches, found, made, steps = ModeMix(weights, seats, length), {}, [], 0, 0
    for _ in range(count):
        for mode, share in mix.shares(steps).items():
            now, matches[mode] = (
                matches.get(mode),
                mix.matches(share, WIDTHS[mode], matches.get(mode)),
            )
            made += now != matches[mode]
        own = {mode: matches[mode] * WIDTHS[mode] for mode in matches}
        lengths = mix.lengths(own, steps)
        found.append(Counter({mode: n * own[mode] * filled(mode) for mode, n in lengths.items()}))
        for mode, played in found[-1].items():
            mix.played(mode, played, steps)
        steps += found[-1].total()
    return found, made


def shares(steps):
    return {mode: count / steps.total() for mode, count in steps.items()}


def test_every_result_has_the_shares_of_the_moment_and_few_episodes_are_lost():
    weights = {"1v1": [[1e6, 18], [2e6, 1]], "2v2": 1, "3v3": 1}
    found, made = results(weights, 512, 32, 200)
    steps, mix = 0, ModeMix(weights, 512, 32)
    for result in found:
        assert shares(result) == approx(mix.shares(steps), abs=0.02)
        assert 512 * 32 <= result.total() < 512 * 34
        steps += result.total()
    assert made < 20


def test_shares_are_of_the_learners_steps_even_in_very_few_seats():
    weights = {"1v1": 0.95, "3v3": 0.03, "2v2": 0.02}
    found, _ = results(weights, 16, 8, 500, filled=lambda mode: 0.5 if mode == "3v3" else 1)
    assert shares(sum(found, Counter())) == approx(weights, abs=0.002)


@pytest.mark.parametrize("mode", WIDTHS)
def test_one_mode_has_all_the_seats_and_the_usual_length(mode):
    found, _ = results({mode: 1}, 16, 32, 3)
    assert found == [{mode: math.ceil(16 / WIDTHS[mode]) * WIDTHS[mode] * 32}] * 3


def test_every_update_holds_the_modes_in_their_shares(run):
    weights = {"1v1": 0.5, "2v2": 0.3, "3v3": 0.2}
    sizes = {"workers.seats": 24, "workers.segment_steps": 32, "ppo.iteration_steps": 768}
    train(run, 24, {"game.modes": weights} | sizes)
    assert len(metrics(run)) == 4
    for line in metrics(run):
        steps = Counter({mode: line[f"mode_steps/{mode}"] for mode in weights})
        assert shares(steps) == approx(weights, abs=0.06)
