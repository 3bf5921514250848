"""What one team did over many points: its habits, the goals that it conceded, and where."""

from collections import Counter, defaultdict

import numpy as np

from scrim.games.rocket.box_score import EMPTY, HIGH_Z
from scrim.games.rocket.field import BACK_WALL_Y, SIDE_WALL_X
from scrim.games.rocket.shots import shots_and_saves, touched_in_the_air
from scrim.games.rocket.vectors import norm
from scrim.report import team_play
from scrim.report.causes import explain
from scrim.report.estimates import Estimate, event_rate, ratio
from scrim.report.measures import KICKOFF_RUN_SECONDS
from scrim.report.traces import Trace

# A start may hold a jump or a burst of boost that another player began.
SETTLING_SECONDS = 0.25
SHOT_GAP_SECONDS = 1.0  # touches on target that are closer together are one shot
GRID = (24, 30)  # cells across the field and along it
REPLAYS, REPLAY_SECONDS = 3, 6.0  # for each cause
RARE_EVENTS = ("air_touches", "double_commits", "passes")


class TeamStats:
    """Studies blue in each trace that it is given, and keeps only a few of the traces."""

    def __init__(self) -> None:
        self.conceded = Counter[str]()  # by cause
        self.presence = np.zeros(GRID)  # steps of open play in each cell
        self.shots: list[tuple[int, int, bool]] = []  # x, y, and whether it scored
        self.conceded_from: list[tuple[int, int, str]] = []  # x, y and the cause
        # By cause: the end of a point, and the step of the shot in it.
        self.replays = defaultdict[str, list[tuple[Trace, int]]](list)
        self._samples = defaultdict[str, list[tuple[float, float]]](list)

    def habits(self) -> dict[str, Estimate]:
        """With team play. The two points of a start come in a row, and are one sample."""
        return {
            name: (event_rate if name in RARE_EVENTS else ratio)(
                np.reshape(samples, (-1, 2, 2)).sum(axis=1).tolist()
            )
            for name, samples in self._samples.items()
        }

    def add(self, trace: Trace, from_kickoff: bool) -> None:
        if from_kickoff:
            self._add_kickoff(trace)
        else:
            self._add_open_play(trace)
            if len(trace.teams) > 2:
                self._add_team_play(trace)
        if trace.goal < 0:
            self._add_conceded(trace, from_kickoff)

    def _add_kickoff(self, trace: Trace) -> None:
        distances = norm(trace.state.to_ball[trace.seconds <= KICKOFF_RUN_SECONDS])
        covered = (distances[0] - distances[-1])[trace.teams == 0].max()
        self._samples["kickoff_run"].append((max(covered, 0), 1))

    def _add_open_play(self, trace: Trace) -> None:
        state, blue = trace.state, trace.teams == 0
        now, before = state.cars, state.previous.cars
        counted = blue & ~now.demolished & ~before.demolished
        counted &= (trace.seconds > SETTLING_SECONDS)[:, None]
        minutes = np.diff(trace.seconds, prepend=0)[:, None] / 60 * counted
        in_the_air = touched_in_the_air(state, HIGH_Z)
        amounts = {
            "air_touches": np.diff(in_the_air, axis=0, prepend=False) & in_the_air,
            "jumps": now.has_jumped > before.has_jumped,
            "boost_used": np.maximum(before.boost - now.boost, 0),
            "empty_tank": (now.boost < EMPTY) * minutes,
        }
        for name, amount in amounts.items():
            self._samples[name].append((amount[counted].sum(), minutes.sum()))

        x, y, _ = now.position[counted].T
        bounds = [(-SIDE_WALL_X, SIDE_WALL_X), (-BACK_WALL_Y, BACK_WALL_Y)]
        self.presence += np.histogram2d(x, y.clip(*bounds[1]), GRID, bounds)[0]

        steps = np.flatnonzero(shots_and_saves(state)[0][:, blue].any(axis=1))
        steps = steps[np.diff(trace.seconds[steps], append=np.inf) > SHOT_GAP_SECONDS]
        last_touch = np.flatnonzero(state.touched[:, blue].any(axis=1)).max(initial=0)
        for step in steps:
            self.shots.append((*_spot(trace, step), bool(trace.goal > 0 and step == last_touch)))

    def _add_team_play(self, trace: Trace) -> None:
        counted = trace.seconds > SETTLING_SECONDS
        minutes = np.diff(trace.seconds, prepend=0) / 60 * counted
        amounts = {
            "double_commits": team_play.double_commits(trace),
            "spacing": team_play.crowded(trace) * minutes,
            "nobody_back": team_play.nobody_back(trace) * minutes,
            "passes": team_play.passes(trace),
        }
        for name, amount in amounts.items():
            self._samples[name].append((amount[counted].sum(), minutes.sum()))

    def _add_conceded(self, trace: Trace, from_kickoff: bool) -> None:
        goal = explain(trace, from_kickoff)
        self.conceded[goal.cause] += 1
        self.conceded_from.append((*_spot(trace, goal.shot), goal.cause))
        if len(replays := self.replays[goal.cause]) < REPLAYS:
            seconds = trace.seconds
            first = seconds.searchsorted(min(seconds[-1] - REPLAY_SECONDS, seconds[goal.shot] - 2))
            first = 0 if goal.cause == "kickoff" else first
            end = Trace(trace.rows[first:].copy(), trace.teams, trace.goal)
            replays.append((end, int(goal.shot - first)))


def _spot(trace: Trace, step: int) -> tuple[int, int]:
    x, y, _ = trace.state.ball.position[step].tolist()
    return round(x), round(y)
