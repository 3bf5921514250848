"""What a person's match sends to a learner."""

from types import SimpleNamespace

import numpy as np
import pytest

from scrim import UserError
from scrim.games.rocket.field import GOAL_LINE_Y
from scrim.runs.request import Request
from scrim.runs.setup import open_run
from scrim.viewer.live.remote import RemotePlay
from scrim.viewer.live.viewer import Viewer
from scrim.workers.messages import RolloutRequest
from scrim.workers.packing import pack
from scrim.workers.redis.chunks import Refused
from scrim.workers.redis.validation import UploadValidator
from tests.running import SMALL
from tests.viewer.matches import TANKS, play_until


@pytest.fixture
def join(run):
    """A person whose client ends at the learner's checks, with no server between."""

    def join(preset="starter", changes=None, opponents=(), mates=(), side=None, mode=None):
        settings = (TANKS if "tanks" in preset else SMALL) | (changes or {})
        with open_run(Request(preset, run, list(settings.items())), print) as opened:
            weights = {name: learner.weights() for name, learner in opened.learners.items()}
        request, results = RolloutRequest(0, weights, opened.league.plan()), []
        validator = UploadValidator(opened.config, opened.sizes.seats, opened.sizes.result_bytes)
        validator.remember(request)
        client = SimpleNamespace(
            request=request,
            weights_used=SimpleNamespace(set=lambda: None),
            uploader=SimpleNamespace(reserve=lambda timeout: True),
            send=lambda credit, data: results.extend(validator.validate(data)),
        )
        person = RemotePlay(Viewer(print, mode), None, "ann", None, side, mates, opponents)
        live, _ = person.set_up(opened.config, client)
        return SimpleNamespace(live=live, results=results, validator=validator)

    return join


def names(match):
    return [player["name"] for player in match.live.frame()["players"]]


def test_only_the_learners_seats_become_experience(join):
    match = join(changes={"game.modes": {"2v2": 1}}, opponents=["chaser", "bot"], mates=["BOT"])
    assert names(match) == ["You", "bot", "chaser", "bot"]
    play_until(match.live, lambda _: len(match.results) == 2)
    for result in match.results:
        assert result.segments["bot"].valid.tolist() == [[False, True, False, True]] * 8


def test_a_goal_ends_the_episode_with_its_reward(join):
    match = join(changes={"game.rewards": {"goal": 10}, "workers.segment_steps": 100})
    state = match.live.matches.state.copy()
    state.ball.position, state.ball.velocity = [0, GOAL_LINE_Y - 300, 200], [0, 2000, 0]
    match.live.matches.load(np.ones(1, bool), state.data)
    play_until(match.live, lambda _: match.results)
    segment = match.results[0].segments["bot"]
    assert segment.valid.shape == (32, 2)
    (scored,) = np.flatnonzero(segment.terminated[:, 1])
    assert segment.rewards.argmin() == scored
    assert segment.rewards[scored] < -9


def test_one_of_several_learners_plays_on_its_own_side(join, run):
    match = join("duel", opponents=[f"{run}@blue"])
    assert names(match) == ["blue", "You"]
    play_until(match.live, lambda _: match.results)
    assert list(match.results[0].segments) == ["blue"]


def test_tanks_from_pixels_become_experience(join, run):
    match = join("tanks-pixels", opponents=[str(run)])
    play_until(match.live, lambda _: match.results)
    assert match.results[0].segments["bot"].observations.dtype == np.uint8


def test_a_single_match_gets_no_more_room_than_a_workers_result(join):
    match = join()
    play_until(match.live, lambda _: match.results)
    result = match.results[0]
    segment = result.segments["bot"]
    for name in ("valid", "terminated", "truncated"):
        setattr(segment, name, np.tile(getattr(segment, name), (3, 1)))
    with pytest.raises(Refused, match="valid of the wrong shape"):
        match.validator.validate(pack(result))
    result.segments.clear()
    with pytest.raises(Refused, match="other learners"):
        match.validator.validate(pack(result))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponents": ["chaser"]}, "has no seat in this match"),
        ({"mode": "2v2", "changes": {"game.observation.team_size": 2}}, "no use for 2v2"),
        ({"preset": "duel", "opponents": ["blue"], "side": 0}, "may not play orange"),
        ({"preset": "duel", "opponents": ["blue"], "mates": ["orange"]}, "One learner"),
    ],
)
def test_a_match_that_the_run_cannot_use_is_refused(join, options, message):
    with pytest.raises(UserError, match=message):
        join(**options)
