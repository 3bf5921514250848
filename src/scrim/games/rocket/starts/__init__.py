"""Starts: each places the ball and the cars of a batch of blank matches."""

from collections.abc import Callable

from scrim.games.rocket.starts import recovery, scattered, skills
from scrim.games.rocket.starts.kickoff import kickoff

STARTS: dict[str, Callable[..., None]] = {
    start.__name__: start
    for start in (
        kickoff,
        scattered.random,
        scattered.near_ball,
        skills.shot,
        skills.goalie,
        skills.wall,
        skills.aerial,
        skills.dribble,
        skills.pinch,
        recovery.half_flip,
        recovery.curve_dash,
        recovery.tumbling,
        recovery.chain_dash,
        recovery.wavedash,
        recovery.anywhere,
    )
}
