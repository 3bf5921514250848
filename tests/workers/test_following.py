"""Changed settings reach workers in other processes, and on other machines."""

import contextlib
from pathlib import Path

import pytest

import scrim
from scrim.config.loading import assigned, read
from scrim.config.validation import check
from scrim.league.plan import MatchmakingPlan
from scrim.usercode.imports import fingerprint
from scrim.workers.following import SettingsFollower
from scrim.workers.messages import RolloutRequest
from scrim.workers.redis.manifest import LocalConfig, RunManifest, this_version
from tests.running import metrics, train
from tests.servers import OwnServer

ROOM = {"game.observation.team_size": 2}
CHANGE = {
    "game.rewards": {"time": 7},
    "game.modes": {"2v2": 1},
    "league.opponents": {"chaser": 0.5},
}


class UntilItShows(scrim.Callback):
    def on_update(self, update):
        if update.metrics["updates"] == 2:
            update.change(CHANGE)
        if "versus/chaser" in update.metrics and "mode_steps/1v1" not in update.metrics:
            update.stop()


def assert_followed(run):
    first, *_, last = metrics(run)
    assert "reward/time" not in first
    assert {name: last[name] for name in last if "reward/" in name} == {"reward/time": 7}
    assert last["mode_steps/2v2"] and "versus/chaser" in last


def test_workers_without_networks_follow_a_change(run):
    settings = ROOM | {"workers.count": 1, "workers.inference": "learner"}
    train(run, 500, settings, callbacks=[UntilItShows()])
    assert_followed(run)


def test_a_volunteer_follows_a_change(run, tmp_path, launch):
    with contextlib.closing(OwnServer(tmp_path)) as server:
        volunteer = launch("worker", server.url, "--name", "ann", "--workers", 1)
        train(run, 500, ROOM, callbacks=[UntilItShows()], redis=server.url, minutes=3)
    assert_followed(run)
    assert volunteer.output.count("Playing as ann") == 1


def settings_with(changes):
    return check(assigned(read("starter"), changes.items()), "")


def request_with(changes):
    return RolloutRequest(0, {}, MatchmakingPlan(), settings_with(changes).for_volunteers())


OWN = {"game.rewards": {"mine:term": {"weight": 1, "path": "a"}}}
STAGE = {"stages.next": {"when": "kl > 1", "game": {"rewards": {"mine:later": 1}}}}


@pytest.mark.parametrize(
    "changes",
    [
        {"game.rewards": {"os:getcwd": 1}},
        {"game.rewards": {"mine:term": {"weight": 1, "path": "b"}}},
        {"league.opponents": {"os:getcwd": 0.1}},
        {"game.tick_skip": 4},
    ],
)
def test_a_change_cannot_choose_what_a_volunteer_runs(changes):
    follower = SettingsFollower(settings_with(OWN | STAGE), remote=True)
    weights = {"game.rewards": {"mine:term": {"weight": 2, "path": "a"}, "mine:later": 1, "air": 1}}
    assert follower.news(request_with(weights)).game.rewards["air"] == 1
    with pytest.raises(scrim.UserError, match="since this machine joined"):
        follower.news(request_with(OWN | changes))


def test_settings_travel_once_to_each_worker():
    first = request_with({})
    second = RolloutRequest(**vars(first))
    assert RolloutRequest.decode(second.encode(None)).settings == first.settings
    assert RolloutRequest.decode(second.encode(first)).settings is None


def test_a_volunteer_joins_with_an_older_copy_of_the_settings_and_without_the_callbacks():
    Path("mine.py").write_text("def term(state, path): return state.touched")
    Path("mine.toml").write_text(
        'extends = "starter"\ncallbacks = ["private:Steer"]\n'
        'game.rewards."mine:term" = { weight = 1, path = "a" }'
    )
    local = LocalConfig("mine.toml")

    def accept(entry):
        secret = {"when": "kl > 1", "league": {"opponents": {"C:/Users/ann/bot": 0.1}}}
        changes = {"game.rewards": {"mine:term": entry}, "stages.next": secret}
        settings = settings_with(changes | {"callbacks": ["private:Steer"]}).for_volunteers()
        assert "ann/bot" not in str(settings)
        code = {"mine:term": fingerprint("mine:term")}
        return RunManifest(version=this_version(), settings=settings, code=code).accept(local)

    assert accept({"weight": 5, "path": "a"}).code == ["mine:term"]
    with pytest.raises(scrim.UserError, match="mine:term has other options there"):
        accept({"weight": 1, "path": "b"})
