"""The resolver, on seeded random histories of a run's settings."""

import json
import random

import pytest

from scrim import UserError
from scrim.config.layers import Layers
from scrim.config.schedules import Clock, Followed, advanced
from scrim.config.tables import patched, value_in
from scrim.config.validation import check
from scrim.runs.stored import stored_layers
from scrim.settings import value_at

PATHS = [
    *(("ppo", key) for key in ("entropy", "clip", "actor_lr", "gae_lambda")),
    *(("game", "rewards", name) for name in ("goal", "time", "air")),
    ("league", "past_share"),
]
STAGES = ("one", "two", "three")


def history(seed):
    """After each event: the layers, the user's last input, and who last wrote each value."""
    rng = random.Random(seed)

    def some():
        return {path: rng.randrange(1, 10**6) / 1e6 for path in rng.sample(PATHS, rng.randrange(4))}

    stages = {name: some() for name in STAGES}
    table = {"stages": {n: patched({"when": "kl > 9"}, own) for n, own in stages.items()}}
    file, assigned = some(), some()
    last = {path: (value, "mine.toml") for path, value in file.items()}
    last |= {path: (value, "--set") for path, value in assigned.items()}

    def given():
        return [("mine.toml", patched(table, file))], [
            (".".join(p), v) for p, v in assigned.items()
        ]

    layers = Layers().with_preset("starter").with_input(*given())
    for _ in range(8):
        yield layers, given(), last
        event, values = rng.choice(["file", "--set", "stage", "callback"]), some()
        if event == "file":
            file |= values
            layers, event = layers.with_input(given()[0], ()), "mine.toml"
        elif event == "--set":
            assigned = values
            layers = layers.with_input(*given())
        elif event == "stage" and len(layers.begun) < len(STAGES):
            name = STAGES[len(layers.begun)]
            layers, values, event = layers.with_stage(name), stages[name], f"the stage {name}"
        else:
            layers = layers.with_edits(event, values)
        last = last | {path: (value, event) for path, value in values.items()}


@pytest.mark.parametrize("seed", range(12))
def test_the_last_layer_wins_a_repeated_command_changes_nothing_and_it_all_is_stored(seed):
    preset = Layers().with_preset("starter").resolve()
    for layers, (files, assignments), last in history(seed):
        table = layers.resolve()
        for path in PATHS:
            value, label = last.get(path, (value_in(preset, path), "the preset starter"))
            assert value_in(table, path) == value
            assert value is None or layers.origin(path).label == label
        for again in ((files, assignments), (files, ()), (None, assignments)):
            assert layers.with_input(*again).resolve() == table
        config = check(table, "")
        saved = json.loads(json.dumps({"config": config.table(), "layers": layers.model_dump()}))
        assert stored_layers(saved, check) == layers
        older = stored_layers({"config": saved["config"]}, check)
        assert check(older.resolve(), "") == config
        assert older.begun == layers.begun


def test_a_stored_run_keeps_a_default_that_has_changed_since():
    layers = Layers().with_preset("starter")
    config = patched(check(layers.resolve(), "").table(), {("ppo", "clip"): 0.3})
    stored = stored_layers({"config": config, "layers": layers.model_dump()}, check)
    assert stored.resolve()["ppo"]["clip"] == 0.3


def test_a_file_that_is_cut_short_and_then_whole_again_leaves_no_trace():
    whole = {"ppo": {"entropy": 0.1, "clip": 0.1}}
    whole["stages"] = {"one": {"when": "kl > 0", "ppo": {"entropy": 0.2, "clip": 0.2}}}
    layers = Layers().with_input([("f", whole)], ()).with_stage("one")
    whole = patched(whole, {("ppo", "clip"): 0.3})
    layers = layers.with_input([("f", whole)], ())
    cut = layers.with_input([("f", {"seed": 0})], ())
    assert cut.resolve()["ppo"] == {"entropy": 0.2, "clip": 0.2}
    assert cut.with_input([("f", whole)], ()).resolve() == layers.resolve()
    assert layers.resolve()["ppo"] == {"entropy": 0.2, "clip": 0.3}


def test_a_table_or_the_other_discount_given_again_wins_over_a_later_set():
    layers = Layers()
    whole, gamma = ("game.rewards", {"goal": 1}), ("ppo.gamma", 0.9)
    for given in ([whole, gamma], [("game.rewards.air", 1), ("ppo.half_life_seconds", 3)]) * 2:
        layers = layers.with_input(None, given)
    table = layers.with_input(None, [whole, gamma]).resolve()
    assert table == {"game": {"rewards": {"goal": 1}}, "ppo": {"gamma": 0.9}}


def test_an_advanced_schedule_goes_on_from_the_same_value():
    rng = random.Random(0)
    for _ in range(200):
        points = [(step, rng.random()) for step in sorted(rng.sample(range(50), rng.randint(1, 4)))]
        by, later = rng.randrange(60), rng.randrange(60)
        rest = advanced(points, by, ("ppo", "clip"))
        assert value_at(rest, later) == pytest.approx(value_at(points, by + later), abs=1e-6)


AIR = ("game", "rewards", "air")
CLOCK = Clock(age=100_000_000, followed=[Followed(AIR, [(0, 1.0), (8_000_000, 0.2)], 4_000_000)])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ([[0, 1], [20e6, 0]], [[0, 1], [20e6, 0]]),
        ([[0, 1], [8e6, 0.2]], [[0, 0.6], [4e6, 0.2]]),
        (["run_steps", [0, 1], [8e6, 0.2]], [[0, 1], [8e6, 0.2]]),
        ([" Age", [100e6, 1], [120e6, 0]], [[0, 1], [20e6, 0]]),
        (
            {"weight": 1, "corners": [[0, 1], [8e6, 0.2]]},
            {"weight": 1, "corners": [[0, 1], [8e6, 0.2]]},
        ),
    ],
)
def test_a_schedule_counts_from_the_runs_start_unless_the_bot_has_followed_it(written, meant):
    assert value_in(CLOCK.read(patched({}, {AIR: written}), "")[0], AIR) == meant


@pytest.mark.parametrize(
    ("path", "written", "onward"),
    [
        (AIR, [[0, 2], [8e6, 0]], '["run_steps", [0, 1.0], [4000000, 0.0]]'),
        (("ppo", "clip"), [[100e6, 0.2], [120e6, 0.1]], '["age", [100000000, 0.2]'),
        (("stages", "one", "when"), "steps > 110e6", '"age > 110000000"'),
    ],
)
def test_a_schedule_with_two_meanings_is_refused_with_a_spelling_for_each(path, written, onward):
    with pytest.raises(UserError, match=r"this run's start, write .{1,2}run_steps") as refusal:
        CLOCK.read(patched({}, {path: written}), "mine.toml")
    assert f"where the bot is, write {onward}" in str(refusal.value)
