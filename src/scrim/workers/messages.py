"""What passes between a learner and a worker. Only arrays and JSON do."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from scrim.arrays import Array
from scrim.league.plan import MatchmakingPlan, MatchResults
from scrim.metrics import MetricsAccumulator
from scrim.rollouts.segment import Segment
from scrim.storage.bundle import Bundle, prefixed

PLAN, RESULTS = TypeAdapter(MatchmakingPlan), TypeAdapter(MatchResults)


@dataclass(frozen=True)
class Weights:
    version: int  # the updates behind them
    arrays: dict[str, Array]


@dataclass(eq=False)
class RolloutRequest:
    """Asks for some play, with these weights."""

    steps: int  # of the run, for schedules
    weights: dict[str, Weights]  # by learner
    plan: MatchmakingPlan
    settings: dict[str, Any] | None = None  # as for volunteers, once they have changed

    def encode(self, previous: "RolloutRequest | None") -> bytes:
        """Leaves out the weights and the settings that the worker already has."""
        held = {name: w.version for name, w in previous.weights.items()} if previous else {}
        new = {name: w for name, w in self.weights.items() if held.get(name) != w.version}
        arrays = {k: a for name, w in new.items() for k, a in prefixed(name, w.arrays).items()}
        metadata = {
            "steps": self.steps,
            "versions": {name: weights.version for name, weights in new.items()},
            "plan": PLAN.dump_python(self.plan),
            "settings": None if previous and previous.settings is self.settings else self.settings,
        }
        return Bundle(metadata, arrays).encode()

    @classmethod
    def decode(cls, data: bytes) -> "RolloutRequest":
        bundle = Bundle.decode(data)
        versions = bundle.metadata["versions"].items()
        weights = {name: Weights(version, bundle.under(name)) for name, version in versions}
        plan = PLAN.validate_python(bundle.metadata["plan"])
        return cls(bundle.metadata["steps"], weights, plan, bundle.metadata["settings"])


@dataclass
class RolloutResult:
    """The play of one mode. A request is answered with one for each."""

    mode: str = ""
    segments: dict[str, Segment] = field(default_factory=dict)  # by learner
    results: MatchResults = field(default_factory=MatchResults)

    @property
    def steps(self) -> int:
        return sum(segment.steps for segment in self.segments.values())


def bundle_results(results: Sequence[RolloutResult]) -> Bundle:
    """Its arrays are named MODE/LEARNER/NAME."""
    metadata: dict[str, Any] = {}
    arrays: dict[str, Array] = {}
    for result in results:
        segments = {}
        for name, own in result.segments.items():
            segments[name] = {
                "version": own.version,
                "serial": own.serial,
                "stats": asdict(own.stats),
            }
            arrays |= prefixed(f"{result.mode}/{name}", own.arrays())
        metadata[result.mode] = {"segments": segments, "news": RESULTS.dump_python(result.results)}
    return Bundle(metadata, arrays)


def decode_results(data: bytes) -> list[RolloutResult]:
    """From a process that is trusted."""
    bundle, results = Bundle.decode(data), []
    for mode, metadata in bundle.metadata.items():
        segments = {}
        for name, own in metadata["segments"].items():
            own["stats"] = MetricsAccumulator(**own["stats"])
            segments[name] = Segment(**own | bundle.under(f"{mode}/{name}"))
        results.append(RolloutResult(mode, segments, RESULTS.validate_python(metadata["news"])))
    return results
