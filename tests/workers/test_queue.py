from types import SimpleNamespace

import pytest

from scrim.league.plan import Briefing
from scrim.workers.messages import Report, Weights
from scrim.workers.queue import Desk


def publish(desk, version):
    desk.publish({"bot": Weights(version, {})}, 0, Briefing())


def desk_with(max_lag):
    publish(desk := Desk({"bot": 100}, report_steps=50, max_lag=max_lag), 0)
    return desk


def report(version, steps=50):
    return Report("1v1", {"bot": SimpleNamespace(version=version, steps=steps)})


def fill(desk):
    """Answers orders until there is no room, and gives how many there were."""
    count = 0
    while order := desk.order(0):
        desk.deliver(order, report(order.weights["bot"].version))
        count += 1
    return count


@pytest.mark.parametrize("max_lag", [0, 1, 3])
def test_tireless_workers_stay_within_the_lag_and_lose_nothing(max_lag):
    desk, lags = desk_with(max_lag), []
    for version in range(1, 10):
        fill(desk)
        iteration = desk.take(0)
        while_training = fill(desk)
        publish(desk, version)
        assert (iteration.steps, iteration.dropped) == (100, 0)
        lags.append(iteration.lag)
    assert max(lags) == max_lag
    assert (while_training > 0) <= (max_lag > 0)


def test_workers_play_while_the_learner_trains():
    desk = desk_with(max_lag=1)
    for _ in range(2):
        desk.deliver(desk.order(0), report(0))
    assert desk.take(0).steps == 100
    assert fill(desk) == 2


def test_a_volunteer_has_a_wider_bound_and_its_own_account():
    desk = desk_with(max_lag=1)
    publish(desk, 10)
    desk.receive(report(8), "local", max_lag=1)
    for version in (4, 5, 7):
        desk.receive(report(version), "ann", max_lag=5)
    iteration = desk.take(0)
    assert (iteration.credits, iteration.lag, iteration.dropped) == ({"ann": 100}, 4, 100)
    assert desk.ledger.connected()["ann"]["dropped_share"] == pytest.approx(1 / 3, abs=1e-3)
