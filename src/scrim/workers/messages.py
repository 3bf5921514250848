"""What passes between a learner and a worker. Only arrays and JSON do."""

from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from scrim.arrays import Array
from scrim.league.plan import Briefing, News
from scrim.metrics import Tally
from scrim.rollouts.segment import Segment
from scrim.storage.bundle import Bundle, prefixed

BRIEFING, NEWS = TypeAdapter(Briefing), TypeAdapter(News)


@dataclass(frozen=True)
class Weights:
    version: int  # the updates behind them
    arrays: dict[str, Array]


@dataclass(frozen=True, eq=False)
class Order:
    """Asks for one report, played with these weights."""

    steps: int  # of the run, for schedules
    weights: dict[str, Weights]  # by learner
    briefing: Briefing

    def encode(self, held: dict[str, int]) -> bytes:
        """Leaves out the weights whose versions the worker has."""
        new = {name: w for name, w in self.weights.items() if held.get(name) != w.version}
        arrays = {k: a for name, w in new.items() for k, a in prefixed(name, w.arrays).items()}
        note = {
            "steps": self.steps,
            "versions": {name: weights.version for name, weights in new.items()},
            "briefing": BRIEFING.dump_python(self.briefing),
        }
        return Bundle(note, arrays).encode()

    @classmethod
    def decode(cls, data: bytes) -> "Order":
        bundle = Bundle.decode(data)
        versions = bundle.note["versions"].items()
        weights = {name: Weights(version, bundle.under(name)) for name, version in versions}
        return cls(bundle.note["steps"], weights, BRIEFING.validate_python(bundle.note["briefing"]))


@dataclass
class Report:
    mode: str = ""
    segments: dict[str, Segment] = field(default_factory=dict)  # by learner
    news: News = field(default_factory=News)

    @property
    def steps(self) -> int:
        return sum(segment.steps for segment in self.segments.values())

    def bundle(self) -> Bundle:
        notes: dict[str, Any] = {}
        arrays: dict[str, Array] = {}
        for name, segment in self.segments.items():
            notes[name] = {"version": segment.version, "tally": asdict(segment.tally)}
            arrays |= prefixed(name, segment.arrays())
        return Bundle(
            {"mode": self.mode, "segments": notes, "news": NEWS.dump_python(self.news)}, arrays
        )

    @classmethod
    def decode(cls, data: bytes) -> "Report":
        bundle = Bundle.decode(data)
        segments = {
            name: Segment(note["version"], tally=Tally(**note["tally"]), **bundle.under(name))
            for name, note in bundle.note["segments"].items()
        }
        return cls(bundle.note["mode"], segments, NEWS.validate_python(bundle.note["news"]))
