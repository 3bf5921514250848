"""Nothing that a volunteer sends is trusted until it has passed here."""

import hashlib
import math
import re
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scrim.arrays import Array
from scrim.config.schema import Config
from scrim.games.protocol import StateGame
from scrim.games.reward_guard import largest_weight
from scrim.games.spaces import ActionSpace
from scrim.league.evaluation import MOST_RESULTS
from scrim.league.plan import MatchResults
from scrim.metrics import DIFFICULTY, DRILL_REWARD, DRILL_SHARE, DRILL_SUCCESS, MetricsAccumulator
from scrim.rollouts.collector import segment_lengths
from scrim.rollouts.mode_mix import LEEWAY, LONGEST
from scrim.rollouts.reward_samples import SAMPLES
from scrim.rollouts.segment import SERIAL_BITS, Segment, bootstrap_steps
from scrim.rollouts.states import rebuild_observations
from scrim.storage.bundle import Bundle
from scrim.workers.messages import RolloutRequest, RolloutResult
from scrim.workers.packing import unpack
from scrim.workers.redis.chunks import Refused
from scrim.workers.worker import behaviour_policies

LARGEST = 1e6  # of any number in an array; for rewards, times the largest weight
SAMPLE = 32  # steps whose log-probabilities are worked out again
TOLERANCE = 0.02
REMEMBERED = 20_000  # segments, to tell a duplicate by
FEWEST_TO_TELL = 8  # steps; a rare mode's few may be the same twice by chance
METADATA_BYTES = 1 << 20
METRIC_NAME = re.compile(
    r"broken_matches|(reward|outlier|game|worker_seconds|mode_steps)/[\w.:/ -]{1,80}"
)

Amount = Annotated[float, Field(ge=-1e35, le=1e35)]  # a sum of squared rewards can be large
MOST_METRICS = 256  # of one kind, beside those that the settings name


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Metrics(_Strict):
    sums: dict[str, Annotated[list[Amount], Field(min_length=2, max_length=2)]]
    counts: dict[str, Amount]
    samples: dict[str, list[Amount]]


class _SegmentMetadata(_Strict):
    version: int
    serial: Annotated[int, Field(ge=0, lt=2 << SERIAL_BITS)] | None
    stats: _Metrics


class _Metadata(_Strict):
    segments: dict[str, _SegmentMetadata]
    news: MatchResults


class UploadValidator:
    def __init__(self, config: Config, seats: int, result_bytes: int) -> None:
        self._seats = seats
        self._max_lag = config.remote.max_lag
        self._behaviours = behaviour_policies(config)
        self._taught = {n: bool(own.ppo.teachers) for n, own in config.each_learner().items()}
        self._lengths = segment_lengths(self._behaviours, config.workers.segment_steps)
        self._game = next(iter(self._behaviours.values())).game
        self._weights: dict[str, dict[int, dict[str, Array]]] = {
            name: {} for name in self._behaviours
        }
        # Only an adapter's game keeps its own score, in any whole numbers.
        self._scores = range(-(2**63), 2**63) if config.game.name == "outside" else range(10_001)
        self._seen: dict[bytes, None] = {}
        self._rng = np.random.default_rng()
        self._result_bytes = result_bytes
        self._modes: set[str] = set()
        self._own_metrics: set[str] = set()
        self._largest_reward = LARGEST
        self.allow(config)

    def allow(self, config: Config) -> None:
        """Passes play under these settings too. Some under the earlier ones is still on its way."""
        tables = [own.game.reward_terms for own in config.each_learner().values()]
        weight = max(map(largest_weight, tables))
        self._largest_reward = max(self._largest_reward, LARGEST * weight)
        kinds, code = ("reward", "outlier", "game"), config.code
        self._own_metrics |= {f"{kind}/{name}" for kind in kinds for name in code}
        per_drill = DRILL_SUCCESS, DIFFICULTY, DRILL_SHARE, DRILL_REWARD
        self._own_metrics |= {k + name for k in per_drill for name in config.game.drill_shares}
        game, states = self._game, 0
        self._modes |= {*(config.game.chosen_modes or game.modes)}
        if isinstance(game, StateGame):
            states = max(
                math.ceil(self._seats / len(game.teams(mode))) * game.state_size(mode)
                for mode in self._modes
            )
        # Twice, since each step may be cut off and bring what it led to.
        self.most_bytes = (
            2 * (self._result_bytes + 4 * states * sum(self._lengths.values())) + METADATA_BYTES
        )

    def remember(self, request: RolloutRequest) -> None:
        """Remembers weights that volunteers may play with."""
        for name, weights in request.weights.items():
            known = self._weights[name] | {weights.version: weights.arrays}
            oldest = weights.version - self._max_lag
            self._weights[name] = {v: arrays for v, arrays in known.items() if v >= oldest}

    def validate(self, data: bytes) -> list[RolloutResult]:
        """Raises Refused."""
        bundle = unpack(data, self.most_bytes)
        _require(bundle.metadata and bundle.metadata.keys() <= self._modes, "an unknown mode")
        results = [self._result(mode, bundle) for mode in bundle.metadata]
        rated = sum(len(result.results.results) for result in results)
        _require(rated <= MOST_RESULTS, "impossible results")
        return results

    def _result(self, mode: str, bundle: Bundle) -> RolloutResult:
        try:
            metadata = _Metadata.model_validate(bundle.metadata[mode])
        except ValidationError as error:
            raise Refused("malformed metadata") from error
        learners = sorted(metadata.segments)
        _require(learners and set(learners) <= self._behaviours.keys(), "other learners")
        segments = {
            name: self._segment(name, mode, metadata.segments[name], bundle.under(f"{mode}/{name}"))
            for name in learners
        }
        self._check_results(mode, metadata)
        # By its content, so that it is known under any name, id or encoding.
        digest = hashlib.sha256()
        for own in segments.values():
            digest.update(own.log_probs.tobytes() + own.actions.tobytes() + own.rewards.tobytes())
        if sum(own.steps for own in segments.values()) >= FEWEST_TO_TELL:
            _require(digest.digest() not in self._seen, "a duplicate")
            self._seen[digest.digest()] = None
        if len(self._seen) > REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return RolloutResult(mode, segments, metadata.news)

    def _segment(
        self, learner: str, mode: str, own: _SegmentMetadata, arrays: dict[str, Array]
    ) -> Segment:
        game = self._behaviours[learner].game
        width = len(game.teams(mode))
        grid = arrays["valid"].shape if "valid" in arrays else ()
        most = LONGEST * self._lengths[learner], LEEWAY * math.ceil(self._seats / width) * width
        fits = len(grid) == 2 and 0 < grid[0] <= most[0] and 0 < grid[1] <= most[1]
        _require(fits and grid[1] % width == 0, "valid of the wrong shape")
        valid, terminated, truncated = (
            _array(arrays, key, bool, grid) for key in ("valid", "terminated", "truncated")
        )
        steps, bootstrap = int(valid.sum()), bootstrap_steps(valid, terminated, truncated)
        if "states" in arrays:
            _require(not game.why_not_states, "states, where only observations will do")
            assert isinstance(game, StateGame)
            size, ending = game.state_size(mode), bootstrap.reshape(-1, width).any(axis=1)
            states = _array(arrays, "states", np.float32, (grid[0], grid[1] // width, size))
            last = _array(arrays, "last_states", np.float32, (ending.sum(), size))
            with np.errstate(all="ignore"):
                arrays |= rebuild_observations(game, mode, states, last, valid, bootstrap)
        space = game.observation_space
        expected: dict[str, tuple[Any, tuple[int, ...]]] = {
            **dict.fromkeys(("log_probs", "rewards", "returns"), (np.float32, (steps,))),
            "observations": (space.dtype, (steps, space.size)),
            "last_observations": (space.dtype, (int(bootstrap.sum()), space.size)),
            "actions": (game.actions.dtype, (steps, *game.actions.shape)),
        }
        limits = dict.fromkeys(("rewards", "returns"), self._largest_reward)
        values = {
            key: _array(arrays, key, *kind, limits.get(key, LARGEST))
            for key, kind in expected.items()
        }
        _require(game.actions.allows(values["actions"]), "an action out of range")
        if "has_teacher" in arrays and self._taught[learner]:
            values |= _teacher_probs(arrays, int(steps), game.actions)
        if "sample_places" in arrays and isinstance(game, StateGame):
            values |= _reward_samples(arrays, grid[0], grid[1] // width, game.state_size(mode))
        names = {*own.stats.sums, *own.stats.counts, *own.stats.samples} - self._own_metrics
        _require(len(names) <= MOST_METRICS, "too many statistics")
        _require(all(map(METRIC_NAME.fullmatch, names)), "an unknown statistic")
        stats = MetricsAccumulator(**dict(own.stats))
        segment = Segment(
            own.version, valid, terminated, truncated, stats=stats, serial=own.serial, **values
        )
        self._check_policy(learner, segment)
        return segment

    def _check_policy(self, learner: str, segment: Segment) -> None:
        known, behaviour = self._weights[learner], self._behaviours[learner]
        if 0 <= segment.version < max(known) - self._max_lag or not segment.steps:
            return  # too old to check, and to train on: the queue drops it
        _require(segment.version in known, "a version that was never sent")
        behaviour.load_weights(segment.version, known[segment.version])
        rows = self._rng.integers(segment.steps, size=SAMPLE)
        space, actions = behaviour.game.actions, torch.from_numpy(segment.actions[rows])
        with torch.inference_mode():
            outputs = behaviour.actor(torch.from_numpy(segment.observations[rows]))
            log_probs = behaviour.actor.head.log_prob(
                outputs, actions if space.floats else actions.long()
            )
        gaps = log_probs.numpy() - segment.log_probs[rows]
        # For each axis: no draw is rarer than this, and no density is higher.
        lowest, highest = -50 * math.prod(space.shape), 3 * space.floats
        in_range = segment.log_probs.min() > lowest and segment.log_probs.max() <= highest
        _require(in_range and (abs(gaps) < TOLERANCE).all(), "not played by this policy")

    def _check_results(self, mode: str, metadata: _Metadata) -> None:
        episodes, results = metadata.news.episodes, metadata.news.results
        width = len(self._game.teams(mode))
        sound = (
            len(episodes) <= LONGEST * self._seats * min(self._lengths.values())
            and all((e.mode, len(e.lineup)) == (mode, width) for e in episodes)
            and all(points in self._scores for result in results for points in result.score)
        )
        _require(sound, "impossible results")


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise Refused(fault)


def _reward_samples(
    arrays: dict[str, Array], rows: int, matches: int, size: int
) -> dict[str, Array]:
    count = min(max(arrays["sample_places"].size // 5, 1), SAMPLES)
    places = _array(arrays, "sample_places", np.int64, (count, 5), limit=2**62)
    _require((places >= 0).all() and (places[:, :2] < (rows, matches)).all(), "samples of no step")
    states = _array(arrays, "sample_states", np.float32, (count, 2, size))
    return {"sample_places": places, "sample_states": states}


def _teacher_probs(arrays: dict[str, Array], steps: int, actions: ActionSpace) -> dict[str, Array]:
    has_teacher = _array(arrays, "has_teacher", bool, (steps,))
    teacher_probs = _array(
        arrays, "teacher_probs", np.float32, (int(has_teacher.sum()), actions.outputs)
    )
    lowest, highest = (-1.01, 2.01) if actions.floats else (0, 1.01)
    _require(
        ((teacher_probs >= lowest) & (teacher_probs <= highest)).all(),
        "teacher probabilities out of range",
    )
    return {"has_teacher": has_teacher, "teacher_probs": teacher_probs}


def _array(
    arrays: dict[str, Array], name: str, kind: Any, shape: tuple[int, ...], limit: float = LARGEST
) -> Array:
    _require(name in arrays, f"no {name}")
    array = arrays[name]
    _require(array.dtype == kind, f"{name} of the wrong type")
    _require(array.shape == shape, f"{name} of the wrong shape")
    if kind is bool:
        return np.asarray(array.view(np.uint8) != 0)
    sound = not array.size or (array.min() >= -limit and array.max() <= limit)  # NaN fails
    _require(sound, f"{name} not finite, or absurd")
    return array
