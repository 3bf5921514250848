from types import SimpleNamespace

import pytest

from scrim.league.plan import MatchmakingPlan
from scrim.workers.messages import RolloutResult, Weights
from scrim.workers.queue import ExperienceQueue


def publish(queue, version):
    queue.publish({"bot": Weights(version, {})}, 0, MatchmakingPlan())


def queue_with(max_lag):
    publish(queue := ExperienceQueue({"bot": 100}, result_steps=50, max_lag=max_lag), 0)
    return queue


def result(version, steps=50):
    return [RolloutResult("1v1", {"bot": SimpleNamespace(version=version, steps=steps)})]


def fill(queue):
    """Answers requests until there is no room, and gives how many there were."""
    count = 0
    while request := queue.next_request(0):
        queue.deliver(request, result(request.weights["bot"].version))
        count += 1
    return count


@pytest.mark.parametrize("max_lag", [0, 1, 3])
def test_tireless_workers_stay_within_the_lag_and_lose_nothing(max_lag):
    queue, lags = queue_with(max_lag), []
    for version in range(1, 10):
        fill(queue)
        rollouts = queue.take(0)
        while_training = fill(queue)
        publish(queue, version)
        assert (rollouts.steps, rollouts.dropped) == (100, 0)
        lags.append(rollouts.lag)
    assert max(lags) == max_lag
    assert (while_training > 0) <= (max_lag > 0)


def test_workers_play_while_the_learner_trains():
    queue = queue_with(max_lag=1)
    for _ in range(2):
        queue.deliver(queue.next_request(0), result(0))
    assert queue.take(0).steps == 100
    assert fill(queue) == 2


def test_a_volunteer_has_a_wider_bound_and_its_own_account():
    queue = queue_with(max_lag=1)
    publish(queue, 10)
    queue.receive(result(8), "local", max_lag=1)
    for version in (4, 5, 7):
        queue.receive(result(version), "ann", max_lag=5)
    rollouts = queue.take(0)
    assert (rollouts.credits, rollouts.lag, rollouts.dropped) == ({"ann": 100}, 4, 100)
    assert queue.worker_stats.connected()["ann"]["dropped_share"] == pytest.approx(1 / 3, abs=1e-3)
