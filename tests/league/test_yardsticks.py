from dataclasses import dataclass

import pytest

import scrim
from scrim.league.plan import MatchResults
from scrim.league.ratings import Result
from scrim.league.yardsticks import LUCKY, SCORE, Yardsticks
from scrim.players.share import Share
from scrim.runs.request import Request
from scrim.runs.setup import open_run
from scrim.storage.bundle import Bundle
from tests.running import SMALL, UPDATE, flags, metrics, newest, train, wait_for

AT_ONCE = {"league.points": 16, "league.points_every_seconds": 0}


@dataclass
class Scripted(Yardsticks):
    """Each time that a policy plays, it takes the next of these shares."""

    def play(self, steps, best, *shares):
        self.shares, self.played = list(shares), []
        found = self.measure(Bundle({"steps": steps}, {}), best, [0])
        assert not self.shares
        return found.best or best

    def _play(self, policy, rng):
        self.played.append(policy.metadata["steps"])
        return {("chaser", "1v1"): Share(self.shares.pop(0), 0, 1)}


def test_a_lucky_policy_does_not_become_the_best_and_a_better_one_does():
    judge = Scripted(None, {"chaser": None}, ["1v1"], 2, print)
    best = judge.play(1, None, 0.3)
    assert judge.play(2, best, 0.2) is best
    assert judge.play(3, best, 0.5, 0.25) is best, "it failed on fresh points"
    best = judge.play(4, best, 0.5, 0.45)
    assert (best.metadata["steps"], best.metadata[SCORE]) == (4, 0.45)
    best = judge.play(5, best, 0.1, 0.4)
    assert judge.played == [5, 4], "the score that it passed with was a selected one"
    assert (best.metadata["steps"], best.metadata[SCORE], best.metadata[LUCKY]) == (4, 0.4, False)


def test_with_other_yardsticks_the_best_policy_is_measured_again():
    best = Scripted(None, {"chaser": None}, ["1v1"], 2, print).play(1, None, 0.9)
    harder = Scripted(None, {"necto": None}, ["1v1"], 2, print)
    assert harder.play(2, best, 0.2, 0.1, 0.2).metadata["steps"] == 2


def test_a_run_measures_itself_without_changing_what_it_learns(run, tmp_path, capsys):
    train(run, 2, AT_ONCE)
    said, line = capsys.readouterr().out, metrics(run)[0]
    low, share, high = (line[f"{key}/chaser/1v1"] for key in ("share_low", "share", "share_high"))
    assert low <= share < high
    assert f"share against chaser, 1v1 {share:.0%} ({low:.0%} to {high:.0%})" in said
    assert "run: scrim fetch necto" in said
    assert "share/chaser/1v1" not in metrics(run)[1], "that would cost over 5% of the run"
    assert scrim.load_policy(f"{run}@best").steps == line["best_steps"] == UPDATE

    train(tmp_path / "plain", 2)
    ours, plain = newest(run).arrays, newest(tmp_path / "plain").arrays
    assert all((ours[name] == plain[name]).all() for name in plain)
    with pytest.raises(scrim.UserError, match="no best policy yet"):
        scrim.load_policy(f"{tmp_path}/plain@best")


def test_the_best_policy_keeps_its_score_through_a_resume(run):
    train(run, 1, AT_ONCE)
    best = Bundle.load(run / "best.safetensors", "policy")
    best.metadata[SCORE] = 0.99
    best.save(run / "best.safetensors", "policy")
    train(run, 2, AT_ONCE)
    assert metrics(run)[1]["measured_steps"] == 2 * UPDATE
    assert scrim.load_policy(f"{run}@best").steps == UPDATE
    assert train("fork", 0, start_from=f"{run}@best")["age"] == UPDATE


def test_beside_workers_another_process_measures_each_learner(run, launch):
    settings = AT_ONCE | {"workers.count": 1, "league.points": 8, "league.yardsticks": ["aimer"]}
    learners = ("--set", "learners={red={}, blue={}}")
    learner = launch("train", "tanks", "--out", run, *flags(settings, shorten=False), *learners)
    wait_for(
        lambda: all((run / "learners" / n / "best.safetensors").exists() for n in ("red", "blue"))
    )
    assert len(learner.workers()) == 2
    learner.terminate()
    assert learner.wait(60) == 0
    assert scrim.load_policy(f"{run}@red-best").steps > 0
    with pytest.raises(scrim.UserError, match="@blue-best or"):
        scrim.load_policy(f"{run}@best")


def test_modes_with_no_rated_game_come_first(run):
    settings = SMALL | {"game.modes": {"1v1": 1, "3v3": 1}, "league.evaluation_share": 0.05}
    with open_run(Request("starter", run, list(settings.items())), print) as opened:
        for mode, left in (("1v1", {"3v3"}), ("3v3", None)):
            assert opened.league.plan().urgent
            result = Result(mode, ("bot-0", "chaser"), (False, False), (0, 1))
            opened.league.record(MatchResults(results=[result]))
            if left:
                assert {fixture.mode for fixture in opened.league.plan().fixtures} == left
        assert not opened.league.plan().urgent
