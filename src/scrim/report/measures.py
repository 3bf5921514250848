"""What the report measures in play, beside the goals."""

from dataclasses import dataclass

from scrim.games.rocket.box_score import HIGH_Z
from scrim.report import team_play


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str
    better: int  # 1 where more is better, −1 where less is, and 0 where it is a matter of style
    rule: str = ""


KICKOFF_RUN_SECONDS = 1.5  # no car reaches the ball sooner

# Of one car.
HABITS = {
    "air_touches": Measure(f"Touches in the air above {HIGH_Z} uu a minute", "", 1),
    "jumps": Measure("Jumps a minute", "", 0),
    "boost_used": Measure("Boost used a minute", "", 0),
    "empty_tank": Measure("Time with an empty tank", "%", -1),
    "kickoff_run": Measure(
        f"Run at the ball in a kickoff's first {KICKOFF_RUN_SECONDS} s", "uu", 0
    ),
}

# Of the whole team.
TEAM_PLAY = {
    "double_commits": Measure(
        "Double commits a minute",
        "",
        -1,
        f"Two team-mates are within {team_play.COMMIT_DISTANCE} uu of the ball, and both move at "
        f"it faster than {team_play.COMMIT_SPEED} uu/s.",
    ),
    "spacing": Measure(
        "Time too close together",
        "%",
        -1,
        f"Two team-mates are within {team_play.CROWDED:,} uu of each other.",
    ),
    "nobody_back": Measure(
        "Time with nobody back",
        "%",
        -1,
        "The ball is nearer to the team's own goal than any of its cars is.",
    ),
    "passes": Measure(
        "Passes a minute",
        "",
        1,
        f"The next touch comes within {team_play.PASS_SECONDS} s, from a team-mate at least "
        f"{team_play.PASS_DISTANCE} uu away.",
    ),
}
