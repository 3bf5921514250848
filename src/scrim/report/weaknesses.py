"""Ranks a player's weaknesses.

A missing basic comes first, since the other skills are built on it. Basics are held against a fixed
floor, because the opponent may lack them too. Everything else is held against the opponent.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from scrim.games.rocket.drills import DRILLS
from scrim.report.causes import CAUSES
from scrim.report.estimates import Estimate
from scrim.report.measures import HABITS, TEAM_PLAY

Pair = tuple[Estimate, Estimate]  # the player's, then the opponent's


@dataclass(frozen=True)
class Basic:
    title: str
    why: str
    measure: str
    floor: float  # far below any bot that has the skill at all
    weight: float  # how much of the game is lost without it


@dataclass(frozen=True)
class Skill:
    title: str
    why: str
    measures: Mapping[str, float]  # each with its weight, which is negative where more is better
    needs: Sequence[str] = ()  # the basics that it is built on


BASICS = {
    "reach": Basic(
        "It seldom reaches the ball",
        "It misses a slow ball that is right in front of it. Every other skill starts there.",
        "drill/reach",
        floor=0.6,
        weight=2.0,
    ),
    "boost": Basic(
        "It almost never boosts",
        "Without boost a car has 60% of its top speed and cannot fly, so it is late to every ball.",
        "boost_used",
        floor=40,
        weight=1.0,
    ),
    "kickoff": Basic(
        "It does not go for the ball at kickoffs",
        "The opponent gets a free first touch at the start, and again after every goal.",
        "kickoff_run",
        floor=600,  # half of what a car covers with no boost
        weight=0.9,
    ),
    "jump": Basic(
        "It almost never jumps",
        "Without jumping it cannot flip for speed or power, or reach a ball above its roof.",
        "jumps",
        floor=1,
        weight=0.7,
    ),
}

# A cause is a share of all the goals, so its weight is 1. A drill is only a small part of a game.
SKILLS = {
    "after_kickoff": Skill(
        "It loses the first 50/50 of a point",
        "It does clearly worse from the centre spot than in open play, and concedes at once.",
        {"cause/kickoff": 1},
        needs=("boost", "jump"),
    ),
    "challenges": Skill(
        "It is beaten in challenges",
        "It drives at the ball, the opponent plays it past, and the goal is left open.",
        {"cause/challenge": 1},
        needs=("boost", "jump"),
    ),
    "position": Skill(
        "It gets caught out of position",
        "When the opponent shoots, it is not between the ball and its own goal.",
        {"cause/position": 1},
        needs=("boost",),
    ),
    "empty_tank": Skill(
        "It runs out of boost",
        "With an empty tank it cannot get back to its goal in time, or go up for a ball.",
        {"cause/no_boost": 1, "empty_tank": 0.5},
    ),
    "own_goals": Skill(
        "It scores own goals",
        "Its own touches send the ball into its net when no opponent is on the ball.",
        {"cause/own_goal": 1},
    ),
    "saves": Skill(
        "It lets in shots that could be saved",
        "A ball that flies at its goal goes in too often, even when it is there to stop it.",
        {"drill/saves": -0.4},
        needs=("boost", "jump"),
    ),
    "shots": Skill(
        "It misses easy shots",
        "Lined up behind a slow ball with nobody in its way, it often does not score in time.",
        {"drill/shots": -0.4},
        needs=("boost",),
    ),
    "aerials": Skill(
        "It is beaten to high balls",
        "It is late to a ball above its roof, so an opponent that goes up for it shoots freely.",
        {"cause/air": 1, "drill/aerials": -0.25},
        needs=("boost", "jump"),
    ),
    "walls": Skill(
        "It wastes balls on the wall",
        "When the ball rolls up a side wall, it often fails to turn that into a goal.",
        {"drill/walls": -0.15},
        needs=("boost",),
    ),
    "recovery": Skill(
        "It recovers slowly",
        "After a tumble through the air, it takes long to land on its wheels and get moving.",
        {"drill/recovery": -0.25},
        needs=("boost",),
    ),
    # Only a team has these measures. Their weights are a guess at the share of the goals they cost.
    "double_commits": Skill(
        "It double commits",
        "Two of its cars go for the same ball, so one lost challenge takes both out of the play.",
        {"double_commits": 0.1},
    ),
    "spacing": Skill(
        "Its cars crowd together",
        "They cover the same ground, take the same boost, and leave the rest of the field open.",
        {"spacing": 0.8},
    ),
    "nobody_back": Skill(
        "It leaves nobody back",
        "All its cars get ahead of the ball, so the opponent shoots at an empty goal.",
        {"nobody_back": 2},
    ),
    "passes": Skill(
        "It seldom passes",
        "Its touches rarely reach a team-mate, so each car has to beat the defence alone.",
        {"passes": -0.1},
    ),
}

# Each measure's label and unit.
LABELS = {
    "drill/reach": ("Touches the ball in the shot drill", "%"),
    **{name: (own.label, own.unit) for name, own in (HABITS | TEAM_PLAY).items()},
    **{f"drill/{name}": (f"Success in the drill: {name}", "%") for name in DRILLS},
    **{
        f"cause/{n}": (f"{title}: conceded, out of all goals", "%")
        for n, (title, _) in CAUSES.items()
    },
}


@dataclass(frozen=True)
class Evidence:
    label: str
    unit: str
    values: Pair
    floor: float | None = None


@dataclass(frozen=True)
class Weakness:
    name: str
    title: str
    why: str
    basic: bool
    clear: bool  # beyond noise: below the floor, or worse than the opponent
    size: float  # for ranking alone
    evidence: list[Evidence]
    follows_from: list[str] = field(default_factory=list)  # basics that it lacks


def diagnose(measures: Mapping[str, Pair], weak_at_kickoffs: bool) -> list[Weakness]:
    """Every weakness, the largest first."""
    missing = list(_missing_basics(measures))
    names = [weakness.name for weakness in missing]
    skills = [
        _compare(name, skill, measures, names)
        for name, skill in SKILLS.items()
        if skill.measures.keys() <= measures.keys()
        # Otherwise kickoffs are lost for the same reasons as the rest, or are already explained.
        if name != "after_kickoff" or (weak_at_kickoffs and "kickoff" not in names)
    ]
    return sorted(missing + skills, key=lambda w: (w.basic, w.clear, w.size), reverse=True)


def _missing_basics(measures: Mapping[str, Pair]) -> Iterator[Weakness]:
    for name, basic in BASICS.items():
        own, _ = pair = measures[basic.measure]
        if own.count and own.high < basic.floor:
            size = basic.weight * (1 - own.value / basic.floor)
            evidence = Evidence(*LABELS[basic.measure], pair, basic.floor)
            yield Weakness(name, basic.title, basic.why, True, True, size, [evidence])


def _compare(name: str, skill: Skill, measures: Mapping[str, Pair], missing: list[str]) -> Weakness:
    def rank(measure: str) -> tuple[bool, float]:
        (own, other), weight = measures[measure], skill.measures[measure]
        clear = own.low > other.high if weight > 0 else own.high < other.low
        failures = own.value if weight > 0 else max(1 - own.value, 0)
        # A player that is ahead everywhere is told where it fails most.
        return clear, max(weight * (own.value - other.value), 0) + 0.1 * abs(weight) * failures

    ranked = sorted(skill.measures, key=rank, reverse=True)
    evidence = [Evidence(*LABELS[measure], measures[measure]) for measure in ranked]
    causes = [basic for basic in missing if basic in (*skill.needs, "reach")]
    return Weakness(name, skill.title, skill.why, False, *rank(ranked[0]), evidence, causes)
