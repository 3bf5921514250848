"""What changed from one report to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scrim.errors import UserError
from scrim.report.causes import CAUSES
from scrim.report.estimates import Estimate, difference, proportion
from scrim.report.measures import HABITS, TEAM_PLAY, Measure
from scrim.storage.files import read_text

ENDINGS = (".html", ".htm", ".json")
MOST_BYTES = 64 << 20  # a page of 3v3 has about 3 MB
DATA_BEGINS, DATA_ENDS = '<script type="application/json" id="report">', "</script>"

Count = Annotated[int, Field(ge=0, le=10**9)]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Terms(_Part):
    """What two reports must have in common, beside the mode."""

    scrim: str  # another release may measure in another way
    opponent: str
    fingerprint: str  # the opponent's


class _Points(_Part):
    goals: tuple[Count, Count]
    share: float | None
    share_interval: tuple[float, float]


class _Cause(_Part):
    name: str
    conceded: Count
    scored: Count


class _Drill(_Part):
    name: str
    success: tuple[Estimate, Estimate]


class _Habit(_Part):
    name: str
    values: tuple[Estimate, Estimate]


class Figures(_Part):
    """The part of a report's JSON that is compared."""

    terms: Terms
    mode: str
    open: _Points
    kickoff: _Points
    causes: list[_Cause]
    drills: list[_Drill]
    habits: list[_Habit]
    team_play: list[_Habit]

    @classmethod
    def read(cls, path: Path) -> "Figures":
        """From a report's page, or from what `--json` printed."""
        text = read_text(path, MOST_BYTES)
        if DATA_BEGINS in text:
            text = text.partition(DATA_BEGINS)[2].partition(DATA_ENDS)[0]
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise UserError(
                f"{path} is not a report of this release of Scrim. Give --since the earlier bot."
            ) from error

    def rows(self) -> Iterator[tuple[str, str, Measure, Estimate]]:
        """The group, the name, the measure and the player's estimate. A share needs a goal."""
        for name, label in (("open", "Open play"), ("kickoff", "Kickoffs")):
            points = getattr(self, name)
            if points.share is not None:
                low, high = points.share_interval
                share = Estimate(points.share, low, high, sum(points.goals))
                yield "goals", name, Measure(label, "%", 1), share
        for drill in self.drills:
            label = drill.name.replace("_", " ").capitalize()
            yield "drills", drill.name, Measure(label, "%", 1), drill.success[0]
        goals = sum(cause.conceded + cause.scored for cause in self.causes)
        for cause in self.causes:
            if goals and cause.name in CAUSES:
                measure = Measure(CAUSES[cause.name][0], "%", -1)
                yield "causes", cause.name, measure, proportion(cause.conceded, goals)
        for group, measures in (("habits", HABITS), ("team_play", TEAM_PLAY)):
            for habit in getattr(self, group):
                if habit.name in measures:
                    yield group, habit.name, measures[habit.name], habit.values[0]


GROUPS = {
    "goals": "Share of the goals",
    "drills": "Drills",
    "causes": "Goals conceded, out of all goals",
    "habits": "Habits",
    "team_play": "Team play",
}


@dataclass(frozen=True)
class Change:
    group: str
    name: str
    label: str
    unit: str
    before: Estimate
    now: Estimate
    change: Estimate
    verdict: str | None  # for a change that is beyond noise


def changes(old: Figures, new: Figures) -> list[Change]:
    earlier = {(group, name): estimate for group, name, _, estimate in old.rows()}
    found = []
    for group, name, measure, now in new.rows():
        if before := earlier.get((group, name)):
            change = difference(now, before)
            verdict = _verdict(change, measure.better)
            found.append(
                Change(group, name, measure.label, measure.unit, before, now, change, verdict)
            )
    return found


def _verdict(change: Estimate, better: int) -> str | None:
    if change.low <= 0 <= change.high:
        return None
    if not better:
        return "more" if change.value > 0 else "less"
    return "better" if change.value * better > 0 else "worse"
