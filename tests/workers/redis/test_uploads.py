"""What the learner makes of uploads, sound and otherwise."""

import copy
import gc
import json
import shutil
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import zstandard

from scrim.games.rocket.observations.extras import EXTRAS
from scrim.games.rocket.reward_manager import RocketRewardManager
from scrim.games.rocket.rewards import TERMS
from scrim.league.evaluation import MOST_RESULTS
from scrim.league.ratings import Result
from scrim.runs.request import Request
from scrim.runs.setup import open_run
from scrim.storage.bundle import Bundle
from scrim.storage.pool import member_file
from scrim.workers.messages import bundle_results
from scrim.workers.packing import pack
from scrim.workers.queue import ExperienceQueue
from scrim.workers.redis.chunks import CHUNK_BYTES, Reassembler, Refused, split
from scrim.workers.redis.credits import Credits
from scrim.workers.redis.upload_reader import UploadReader
from scrim.workers.worker import Worker, WorkerConfig
from tests.running import SMALL

LAUNCH = b"launch 1"
FIXTURE = Path(__file__).parents[2] / "formats" / "run-1" / "policy.safetensors"
SEEN = [name for name in EXTRAS if name != "drill"]


@pytest.fixture
def open_learner(run):
    def open_learner(states=False, preset="starter", **changes):
        settings = SMALL | {"league.past_share": 0.5, "game.endings.time_limit_seconds": 0.4}
        with open_run(Request(preset, run, list((settings | changes).items())), print) as opened:
            weights = {name: learner.weights() for name, learner in opened.learners.items()}
        queue = ExperienceQueue(dict.fromkeys(weights, 48), 128, max_lag=1)
        queue.publish(weights, 0, opened.league.plan())
        reader = UploadReader(None, queue, opened.config, opened.sizes, LAUNCH)
        reader.validator.remember(queue.current)
        for member in queue.current.plan.members.values():  # a volunteer has them by their hashes
            pool = opened.folder.pool
            shutil.copy(member_file(pool, member.name), member_file(pool, member.sha256))
        worker = Worker(
            WorkerConfig(opened.config, 16, opened.folder.pool, send_states=states, remote=True),
            [0],
        )

        def send(data, name="ann", launch=LAUNCH):
            for chunk in split(launch, b"credit 1", data):
                reader.take({b"name": name.encode(), b"chunk": chunk})
            return queue.worker_stats.connected().get(name)

        def play():
            (result,) = worker.collect(queue.current)
            return result

        return SimpleNamespace(
            queue=queue, reader=reader, worker=worker, play=play, send=send, run=opened
        )

    return open_learner


@pytest.mark.parametrize(
    "options",
    [
        {"game.modes": {"1v1": 1, "3v2": 1, "1v0": 1}, "game.observation_extras": SEEN},
        {"game.modes": {"2v2": 1}, "game.observation": "default", "game.engine": "python"},
        {"preset": "duel", "learners.orange.game": {"tick_skip": 12, "observation": "relative"}},
        {"ppo.teachers": {str(FIXTURE): 1}, "ppo.teacher_share": 0.5},
        {"game.drills": {"aerials": {"weight": 0.5, "seconds": 0.3}, "saves": 0.2}},
    ],
)
def test_states_give_the_same_training_data_as_observations(open_learner, options):
    remote = open_learner(states=True, **options)
    answers = [remote.worker.collect(remote.queue.current) for _ in range(6)]
    validate = remote.reader.validator.validate
    for result, rebuilt in [
        pair for own in answers for pair in zip(own, validate(pack(*own)), strict=True)
    ]:
        assert rebuilt.results.episodes == [
            type(e)(e.mode, list(e.lineup), e.score) for e in result.results.episodes
        ]
        for name, segment in result.segments.items():
            assert rebuilt.segments[name].serial == segment.serial
            assert (rebuilt.segments[name].teacher_probs is None) == ("ppo.teachers" not in options)
            for key, array in rebuilt.segments[name].arrays().items():
                np.testing.assert_array_equal(array, getattr(segment, key), strict=True)


def test_both_forms_are_compressed_and_states_most(open_learner):
    result = open_learner(states=True).play()
    as_states, result.segments["bot"].states = len(pack(result)), None
    assert as_states < len(pack(result)) < len(bundle_results([result]).encode())


def spoil(name, change):
    def apply(result):
        segment = result.segments["bot"]
        setattr(segment, name, change(getattr(segment, name)))

    return apply


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (spoil("observations", lambda a: a[:, :-1]), "observations of the wrong shape"),
        (spoil("last_observations", lambda a: a[1:]), "last_observations of the wrong shape"),
        (spoil("rewards", lambda a: a.astype(float)), "rewards of the wrong type"),
        (spoil("rewards", lambda a: a * np.nan), "rewards not finite"),
        (spoil("returns", lambda a: a + 1e30), "returns not finite, or absurd"),
        (spoil("actions", lambda a: a - 1 - a.min()), "action out of range"),
        (spoil("log_probs", lambda a: a - 0.5), "not played by this policy"),
        (spoil("version", lambda version: 7), "never sent"),
        (lambda result: result.segments["bot"].stats.count("steps", 1), "unknown statistic"),
        (lambda result: setattr(result, "mode", "4v4"), "unknown mode"),
        (
            lambda result: result.results.results.append(
                Result("1v1", ("a", "b"), (False, False), (-1, 0))
            ),
            "impossible results",
        ),
    ],
)
def test_a_bad_upload_is_refused_and_counted_against_its_worker(open_learner, change, fault):
    remote = open_learner()
    change(result := remote.play())
    row = remote.send(pack(result))
    assert row["refused"] == 1
    assert fault in row["last_refusal"]
    assert remote.queue.take(0) is None


def test_size_is_checked_before_and_after_decompression(open_learner):
    remote = open_learner()
    assert remote.send(bytes(10 << 20))["last_refusal"] == "too large"
    bomb = zstandard.compress(bytes(200 << 20))
    assert remote.send(bomb)["last_refusal"] == "too large when decompressed"


def test_a_duplicate_is_trained_on_once_and_an_earlier_launchs_never(open_learner):
    remote = open_learner()
    result = remote.play()
    remote.send(pack(remote.play()), launch=b"launch 0")
    assert remote.send(pack(result))["refused"] == 0
    assert remote.send(pack(result), "bob")["last_refusal"] == "a duplicate"
    assert remote.queue.take(0).credits == {"ann": result.steps}
    assert remote.queue.take(0) is None


def test_a_banned_name_is_ignored_in_any_case(open_learner):
    remote = open_learner()
    remote.reader.banned = {"ann"}
    remote.send(pack(remote.play()), "ANN ")
    assert remote.queue.take(0) is None


ODD = [None, -1, 1e308, float("nan"), 2**70, "x", [], {}, [[]], True, "\x1b[2J"]


def damaged(data, rng):
    """An upload with a fault on the wire, in its header, in its metadata or in an array."""
    kind, plain = rng.integers(6), bytearray(zstandard.decompress(data))
    if kind == 0:
        return data[: rng.integers(1, len(data))] + rng.bytes(rng.integers(3))
    if kind in (1, 2):
        end = 8 + struct.unpack_from("<Q", plain)[0] if kind == 1 else len(plain)
        for at in rng.integers(end, size=rng.integers(1, 5)):
            plain[at] = rng.integers(256)
        return zstandard.compress(bytes(plain), 1)
    bundle = Bundle.decode(bytes(plain))
    name = sorted(bundle.arrays)[rng.integers(len(bundle.arrays))]
    if kind == 3:
        table = bundle.metadata
        while True:
            keys = list(table) if isinstance(table, dict) else range(len(table))
            key = keys[rng.integers(len(keys))]
            if not (isinstance(table[key], dict | list) and table[key] and rng.random() < 0.8):
                break
            table = table[key]
        table[key] = copy.deepcopy(ODD[rng.integers(len(ODD))])
    else:
        array = bundle.arrays.pop(name)
        forms = [array.ravel(), array[1:], array[:0], array.T, array[None], array.astype(float)]
        forms += [array.sum(), np.zeros_like(array), np.roll(array, 1)]
        bundle.arrays[name + "x" * (rng.random() < 0.1)] = forms[rng.integers(len(forms))]
    return zstandard.compress(bundle.encode(), 1)


@pytest.mark.parametrize("states", [True, False])
def test_five_thousand_damaged_uploads_are_each_refused_or_harmless(open_learner, states):
    remote, rng, memory = open_learner(states), np.random.default_rng(states), []
    uploads = [pack(remote.play()) for _ in range(50)]
    learner, taken = remote.run.learners["bot"], 0
    for number in range(5000):
        name = rng.bytes(3).hex().encode()
        for chunk in split(LAUNCH, rng.bytes(8), damaged(uploads[number % 50], rng)):
            remote.reader.take({b"name": name, b"chunk": chunk})
        remote.run.league.record(remote.queue.results())
        if rollouts := remote.queue.take(0):
            metrics = learner.update(rollouts, 0)
            assert metrics["skipped_batches"] == 0
            taken += 1
        if number in (1999, 4999):
            gc.collect()
            memory.append(psutil.Process().memory_info().rss >> 20)
    assert 0 < taken < 1000
    assert all(np.isfinite(array).all() for array in learner.weights().arrays.values())
    assert json.dumps(remote.queue.worker_stats.connected(), allow_nan=False)
    assert memory[1] - memory[0] < 15


def test_chunks_come_together_in_any_order_and_unfinished_ones_are_bounded():
    data = np.random.default_rng(0).bytes(3 * CHUNK_BYTES - 5)
    reassembler = Reassembler(LAUNCH, upload_bytes=len(data), total_bytes=10 * CHUNK_BYTES)
    first, second, third = split(LAUNCH, b"12345678", data)
    assert [reassembler.add("ann", p) for p in (third, first, first)] == [None] * 3
    assert reassembler.add("ann", second) == (b"12345678", data)
    for name in range(20):
        reassembler.add(str(name), first)
    assert [reassembler.add(name, p) is None for name in ("19", "0") for p in (second, third)] == [
        True,
        False,
        True,
        True,
    ]
    with pytest.raises(Refused):
        reassembler.add("ann", b"short")


def test_credits_rise_while_the_learner_is_hungry_and_stop_while_it_is_behind():
    credits = Credits(most=20)
    taken = [credit for _ in range(100) for credit in credits.top_up(left=0, backlog=0)]
    assert len(taken) == 20
    for credit in taken:
        credits.answered(credit, backlog=3)
    assert credits.top_up(left=0, backlog=3) == []
    assert len(credits.top_up(left=0, backlog=1)) == 2


def test_whatever_an_honest_worker_sends_is_accepted(open_learner):
    name = "a_long_name_" * 8
    Path("mine.py").write_text(f"def {name}(state): return state.touched + 1e4")
    learner = open_learner(**{f"game.rewards.mine:{name}": 1000})
    result = learner.play()
    assert f"outlier/mine:{name}" in result.segments["bot"].stats.samples
    result.results.results += [Result("1v1", ("a", "b"), (False, False), (1, 0))] * MOST_RESULTS
    assert learner.send(pack(result))["refused"] == 0


OWN_REWARDS = """
import numpy as np

def plain(state):
    return state.cars.boost / 100

def dice(state):
    return np.random.default_rng().integers(2, size=state.cars.boost.shape)

class Memory:
    def reset(self, state, which):
        self.steps = 0

    def __call__(self, state):
        self.steps += 1
        return np.full(state.cars.boost.shape, self.steps % 3)
"""


def with_reward(open_learner, name, **changes):
    Path("mine.py").write_text(OWN_REWARDS)
    return open_learner(**{"game.rewards": {name: 1, "goal": 10}} | changes)


def refusals(remote, count, name="ann"):
    for _ in range(count):
        row = remote.send(pack(*remote.worker.collect(remote.queue.current)), name)
        remote.queue.take(0)
    return row["refused"]


@pytest.mark.parametrize("states", [True, False])
@pytest.mark.parametrize("edit", [lambda paid: paid * 0 + 50, lambda paid: paid * 1.1])
def test_a_volunteer_with_an_edited_reward_is_set_aside(
    open_learner, edit, states, monkeypatch, capsys
):
    remote, compute = open_learner(states), RocketRewardManager.compute
    with monkeypatch.context() as volunteers:
        volunteers.setattr(RocketRewardManager, "compute", lambda *given: edit(compute(*given)))
        uploads = [pack(remote.play()) for _ in range(2)]
    assert [remote.send(upload)["refused"] for upload in uploads] == [1, 2]
    assert remote.send(pack(remote.play()))["last_refusal"] == "rewards that are not the run's"
    assert remote.queue.take(0) is None
    assert capsys.readouterr().out.count("Not training on what ann sends") == 1
    assert refusals(remote, 1, "bob") == 0
    monkeypatch.setitem(remote.reader.rewards._probation, "ann", 2)
    assert refusals(remote, 4) == 5  # once it is mended, it is soon back


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("mine:plain", {"game.engine": "python", "game.modes": {"1v1": 1, "2v2": 1}}),
        ("mine:dice", {}),
        ("mine:Memory", {}),
        ("speed", {"game.rewards": {"speed": {"weight": 1, "potential": True}, "flick": 1}}),
        ("speed", {"game.rewards": dict.fromkeys(TERMS, 1), "game.team_spirit": 0.3}),
        ("speed", {"game.drills": {"aerials": 0.3, "recovery": 0.3, "dribbles": 0.3}}),
    ],
)
def test_an_honest_volunteer_is_never_set_aside(open_learner, name, changes):
    remote = with_reward(open_learner, name, **changes)
    assert refusals(remote, 4) + refusals(remote, 4, "bob") == 0


def test_play_under_the_settings_before_a_change_is_accepted(open_learner):
    remote = with_reward(open_learner, "speed")
    assert remote.play().segments["bot"].sample_states is not None
    changed = remote.run.config.game.model_copy(update={"rewards": {"time": 3.0}})
    remote.reader.configure(remote.run.config.model_copy(update={"game": changed}))
    assert refusals(remote, 2) == 0


@pytest.mark.parametrize("workers", [0, 1])
def test_a_reward_with_a_memory_is_compared_with_the_others(open_learner, workers):
    remote = with_reward(open_learner, "mine:Memory", **{"workers.count": workers})
    edited = remote.play()
    edited.segments["bot"].rewards[:] = 50
    assert refusals(remote, 1, "bob") == 0
    assert bool(remote.queue.worker_stats.connected()["bob"]["trained"]) == (not workers)
    remote.reader.rewards.note_local([remote.play()] * workers)
    assert remote.send(pack(edited))["last_refusal"] == "rewards far larger than the others'"
    assert refusals(remote, 1, "bob") == 0
    assert remote.queue.worker_stats.connected()["bob"]["trained"]
